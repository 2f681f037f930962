package file

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/tree"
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

func (s treeSelection) layOut(call *module.Call, env, root string) (layout, error) {
	choice, err := fetch.Choose(call, s.Source, "", env, fetch.Options{})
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
