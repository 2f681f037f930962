package roots

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/tree"
)

// List implements tree.Source. It reads only the folders that can hold the prefix.
func (r *Roots) List(ctx context.Context, env, prefix string) (tree.Listing, error) {
	folders, err := r.Folders(env)
	if err != nil {
		return tree.Listing{}, err
	}
	w := walker{roots: r, prefix: prefix, listed: map[string]bool{}, filled: map[string]bool{}}
	w.listing.Symlinks = map[string]string{}
	for _, w.root = range folders {
		if err := w.walk(ctx, "", nil); err != nil {
			return tree.Listing{}, err
		}
	}
	return w.finish(), nil
}

// walker gathers a listing from one root after another. Of two entries with one path, the first stays.
type walker struct {
	roots        *Roots
	root, prefix string
	listing      tree.Listing
	// listed holds the paths seen, and filled the folders that have something in them.
	listed, filled map[string]bool
}

func (w *walker) walk(ctx context.Context, dir string, ancestors []fs.FileInfo) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	full := filepath.Join(w.root, dir)
	info, err := os.Stat(full)
	if err != nil {
		return unlessAbsent(err)
	}
	if slices.ContainsFunc(ancestors, func(above fs.FileInfo) bool { return os.SameFile(above, info) }) {
		w.filled[dir] = true
		return nil
	}
	entries, err := os.ReadDir(full)
	if err != nil {
		return unlessAbsent(err)
	}
	for _, entry := range entries {
		w.filled[dir] = true
		name := path.Join(dir, entry.Name())
		if !strings.HasPrefix(name, w.prefix) && !strings.HasPrefix(w.prefix, name+"/") {
			continue
		}
		descend, err := w.visit(name, entry.Type())
		if descend && err == nil {
			err = w.walk(ctx, name, append(ancestors, info))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// visit records one entry, and says whether to look inside it.
func (w *walker) visit(name string, kind fs.FileMode) (descend bool, err error) {
	var destination string
	isLink := kind&fs.ModeSymlink != 0
	if isLink {
		if w.roots.options.IgnoreSymlinks {
			return false, nil
		}
		if kind, destination, err = w.readLink(name); err != nil {
			return false, unlessAbsent(err)
		}
	}
	ignored, err := w.ignores(name)
	if !ignored && strings.HasPrefix(name, w.prefix) {
		w.record(name, kind, destination)
	}
	if isLink && !w.roots.options.FollowSymlinks {
		w.filled[name] = true
		return false, err
	}
	return kind.IsDir(), err
}

func (w *walker) ignores(name string) (bool, error) {
	if ignored, err := w.roots.ignores(name); ignored || err != nil {
		return true, err
	}
	return w.roots.ignores(filepath.Join(w.root, name))
}

// readLink returns the kind of what a link offers. A link that is followed out of the root has no destination: it
// counts as the file or folder itself, since its target would mean nothing on an agent.
func (w *walker) readLink(name string) (kind fs.FileMode, destination string, err error) {
	full := filepath.Join(w.root, name)
	if destination, err = os.Readlink(full); err != nil {
		return 0, "", err
	}
	info, err := os.Stat(full)
	if err != nil {
		return fs.ModeSymlink, destination, unlessAbsent(err)
	}
	resolved, err := resolveWithin(w.root, full)
	switch {
	case err != nil || filepath.IsLocal(resolved):
		return info.Mode().Type(), destination, err
	case w.roots.options.FollowSymlinks && !w.roots.confined:
		return info.Mode().Type(), "", nil
	}
	return fs.ModeSymlink, destination, nil
}

func (w *walker) record(name string, kind fs.FileMode, destination string) {
	if destination != "" && !w.listed[name] {
		w.listing.Symlinks[name] = destination
	}
	w.listed[name] = true
	if kind.IsDir() {
		w.listing.Dirs = append(w.listing.Dirs, name)
	} else if kind.IsRegular() {
		w.listing.Files = append(w.listing.Files, name)
	}
}

func (w *walker) finish() tree.Listing {
	slices.Sort(w.listing.Files)
	slices.Sort(w.listing.Dirs)
	w.listing.Files, w.listing.Dirs = slices.Compact(w.listing.Files), slices.Compact(w.listing.Dirs)
	for _, dir := range w.listing.Dirs {
		if !w.filled[dir] {
			w.listing.EmptyDirs = append(w.listing.EmptyDirs, dir)
		}
	}
	return w.listing
}

func unlessAbsent(err error) error {
	if isAbsent(err) {
		return nil
	}
	return err
}
