package gitfs

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/tree"
)

// checkoutLife is how long an unused checkout stays. It can be made again from the mirror.
const checkoutLife = 6 * time.Hour

func (r *Remotes) checkoutsDir() string { return filepath.Join(r.dir, "commits") }

// checkOut makes sure that a commit's files are in their folder, which appears whole and never changes.
func (r *Remotes) checkOut(ctx context.Context, m *mirror, commit string) error {
	dir := filepath.Join(r.checkoutsDir(), commit)
	touch := func() error { return os.Chtimes(dir, time.Time{}, time.Now()) }
	if touch() == nil {
		return nil
	}
	if m.commitOf(ctx, commit) == "" {
		if _, err := m.fetch(ctx, commit); err != nil {
			return fmt.Errorf("this server lacks the job's commit %.12s: %w", commit, err)
		}
	}
	r.checkingOut.Lock()
	defer r.checkingOut.Unlock()
	if touch() == nil {
		return nil
	}
	if err := os.MkdirAll(r.checkoutsDir(), 0o700); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(r.checkoutsDir(), "draft")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(draft); _ = os.Remove(draft + ".index") }() // pruneCheckouts takes what stays.
	env := map[string]string{"GIT_INDEX_FILE": draft + ".index", "GIT_WORK_TREE": draft}
	if _, err := m.git(ctx, env, "-c", "core.symlinks=true", "read-tree", "--reset", "-u", commit); err != nil {
		return fmt.Errorf("the commit %.12s of %s cannot be read: %w", commit, m.URL, err)
	}
	if err := finishFiles(draft); err != nil {
		return err
	}
	// Another process may have been first.
	if err := os.Rename(draft, dir); err != nil && touch() != nil {
		return err
	}
	r.pruneCheckouts()
	return nil
}

// finishFiles gives files git's own modes, whatever the umask, and syncs them: a power cut must not leave empty ones.
func finishFiles(dir string) error {
	return filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		if err != nil || !info.Mode().IsRegular() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		mode := os.FileMode(0o644)
		if info.Mode()&0o100 != 0 {
			mode = 0o755
		}
		if err := file.Chmod(mode); err != nil {
			return err
		}
		return file.Sync()
	})
}

func (r *Remotes) pruneCheckouts() {
	entries, _ := os.ReadDir(r.checkoutsDir())
	for _, entry := range entries {
		old := filepath.Join(r.checkoutsDir(), entry.Name())
		// The rename keeps a folder that is half removed from passing for a checkout.
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > checkoutLife && os.Rename(old, old+"~") == nil {
			_ = os.RemoveAll(old + "~")
		}
	}
}

// view is a folder of one commit, shown at a mountpoint in one environment.
type view struct {
	remotes *Remotes
	mirror  *mirror
	// root and mountpoint are as inside returns them.
	env, commit, root, mountpoint string
}

func (v view) Envs(context.Context) ([]string, error) { return []string{v.env}, nil }

func (v view) Find(ctx context.Context, env, name string) (tree.File, error) {
	rest, mounted := strings.CutPrefix(path.Clean(name), v.mountpoint)
	if env != v.env || !mounted || !filepath.IsLocal(name) {
		return tree.File{}, tree.ErrNotFound
	}
	if err := v.remotes.checkOut(ctx, v.mirror, v.commit); err != nil {
		return tree.File{}, err
	}
	return v.remotes.checkouts.Find(ctx, v.commit, v.root+rest)
}

func (v view) List(ctx context.Context, env, prefix string) (tree.Listing, error) {
	rest, below := strings.CutPrefix(prefix, v.mountpoint)
	if env != v.env || !below && !strings.HasPrefix(v.mountpoint, prefix) {
		return tree.Listing{}, nil
	} else if !below {
		rest = ""
	}
	if err := v.remotes.checkOut(ctx, v.mirror, v.commit); err != nil {
		return tree.Listing{}, err
	}
	found, err := v.remotes.checkouts.List(ctx, v.commit, v.root+rest)
	listing := tree.Listing{Symlinks: map[string]string{}}
	for i, letter := range v.mountpoint {
		if dir := v.mountpoint[:i]; letter == '/' && strings.HasPrefix(dir, prefix) {
			listing.Dirs = append(listing.Dirs, dir)
		}
	}
	for _, name := range found.Files {
		listing.Files = append(listing.Files, v.mounted(name))
	}
	for _, name := range found.Dirs {
		listing.Dirs = append(listing.Dirs, v.mounted(name))
	}
	for name, target := range found.Symlinks {
		listing.Symlinks[v.mounted(name)] = target
	}
	return listing, err
}

func (v view) mounted(name string) string { return v.mountpoint + strings.TrimPrefix(name, v.root) }
