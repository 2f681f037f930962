package file

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
)

// treeSelection says which part of the state tree file.recurse copies.
type treeSelection struct {
	Source       any             `arg:"source,required" help:"A salt:// directory, or a list of which the first that exists is used."`
	Include      hostfs.Patterns `arg:"include_pat" help:"Globs, or regular expressions after E@, for the files to copy."`
	Exclude      hostfs.Patterns `arg:"exclude_pat" help:"Patterns for the files that are neither copied nor cleaned."`
	MaxDepth     *int            `arg:"maxdepth" help:"How many levels of subdirectories to copy."`
	IncludeEmpty bool            `arg:"include_empty" help:"Create empty directories too."`
	KeepSymlinks bool            `arg:"keep_symlinks" help:"Copy links as links, instead of what they lead to."`
	Merge        bool            `arg:"merge" help:"Use every source that exists. Of two that have a path, the earlier wins."`
}

// layout is what a directory of the tree becomes on the host. Its keys are the host's paths.
type layout struct {
	dirs  map[string]bool
	files map[string]fetch.Source
	links map[string]string
}

func (l layout) paths() []string {
	return slices.Concat(slices.Collect(maps.Keys(l.dirs)), slices.Collect(maps.Keys(l.files)),
		slices.Collect(maps.Keys(l.links)))
}

// supplants tells whether a path is inside a directory that a file or link is to replace. Afterwards the same path
// could lead somewhere else.
func (l layout) supplants(path string) bool {
	for dir := filepath.Dir(path); dir != "/"; dir = filepath.Dir(dir) {
		_, isFile := l.files[dir]
		if _, isLink := l.links[dir]; isFile || isLink {
			return true
		}
	}
	return false
}

// fillFrom adds the paths of a later source that clash with none of its own.
func (l layout) fillFrom(later layout) {
	taken := map[string]bool{}
	for _, path := range l.paths() {
		for ; !taken[path]; path = filepath.Dir(path) {
			taken[path] = true
		}
	}
	for _, path := range later.paths() {
		if taken[path] || l.supplants(path) {
			continue
		}
		if source, isFile := later.files[path]; isFile {
			l.files[path], l.dirs[filepath.Dir(path)] = source, true
		} else if target, isLink := later.links[path]; isLink {
			l.links[path] = target
		} else {
			l.dirs[path] = true
		}
	}
}

func (s treeSelection) layOut(call *module.Call, env, root string) (layout, error) {
	laid, err := s.layOutFirst(call, s.Source, env, root)
	if err != nil || !s.Merge {
		return laid, err
	}
	for _, source := range value.Listify(s.Source) {
		later, err := s.layOutFirst(call, source, env, root)
		if err != nil && !errors.Is(err, fetch.ErrNotFound) {
			return layout{}, err
		}
		laid.fillFrom(later)
	}
	return laid, nil
}

// layOutFirst lays out the first of some sources that exists.
func (s treeSelection) layOutFirst(call *module.Call, sources any, env, root string) (layout, error) {
	choice, err := fetch.Choose(call, sources, "", env, fetch.Options{})
	if err != nil {
		return layout{}, err
	} else if choice.Kind != fetch.Tree {
		return layout{}, fmt.Errorf("invalid source '%s' (must be a salt:// URI)", choice.Source)
	}
	listing, err := choice.List(call)
	if err != nil {
		return layout{}, err
	}
	if !s.KeepSymlinks {
		listing.Symlinks = nil
	}
	if !s.IncludeEmpty {
		listing.Dirs = nil
	}
	laid := layout{dirs: map[string]bool{}, files: map[string]fetch.Source{}, links: map[string]string{}}
	for _, relative := range slices.Concat(listing.Files, listing.Dirs, slices.Collect(maps.Keys(listing.Symlinks))) {
		if selected, err := s.selects(listing, relative); err != nil {
			return layout{}, err
		} else if !selected {
			continue
		}
		path := filepath.Join(root, relative)
		if target, isLink := listing.Symlinks[relative]; isLink {
			laid.links[path] = target
		} else if _, isFile := slices.BinarySearch(listing.Files, relative); isFile {
			laid.files[path], laid.dirs[filepath.Dir(path)] = choice.Join(relative), true
		} else {
			laid.dirs[path] = true
		}
	}
	return laid, nil
}

func (s treeSelection) selects(listing tree.Listing, relative string) (bool, error) {
	if s.MaxDepth != nil && strings.Count(relative, "/") > *s.MaxDepth {
		return false, nil
	}
	for parent := filepath.Dir(relative); parent != "."; parent = filepath.Dir(parent) {
		if _, behindLink := listing.Symlinks[parent]; behindLink {
			return false, nil
		}
	}
	return hostfs.Selects(relative, s.Include, s.Exclude)
}
