package file

import (
	"path/filepath"
	"slices"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/sls"
)

// keepSet holds the paths that clean leaves.
type keepSet map[string]bool

// add keeps a path, and so the directories above it.
func (k keepSet) add(paths ...string) {
	for _, path := range paths {
		for path = filepath.Clean(path); !k[path]; path = filepath.Dir(path) {
			k[path] = true
		}
	}
}

// findStrays lists what clean removes under root, parents first: all that is not among managed, excluded, or managed
// by a file state that this one requires.
func findStrays(step *state.Step, root string, managed, exclude []string) ([]string, error) {
	keep := keepSet{}
	keep.add(managed...)
	for _, chunk := range step.Requisites(sls.Require) {
		if chunk.State != "file" {
			continue
		}
		paths, err := pathsManagedBy(step, chunk, root)
		if err != nil {
			return nil, err
		}
		keep.add(paths...)
	}
	entries, err := hostfs.Walk(root, 0)
	if err != nil {
		return nil, err
	}
	var strays []string
	for _, entry := range entries {
		relative, _ := filepath.Rel(root, entry.Path)
		if selected, err := hostfs.Selects(relative, nil, exclude); err != nil {
			return nil, err
		} else if selected {
			strays = append(strays, entry.Path)
		} else {
			keep.add(entry.Path)
		}
	}
	return slices.DeleteFunc(strays, func(path string) bool { return keep[path] }), nil
}

// pathsManagedBy returns another state's path. For a directory within root it adds the files that the state copies
// there, or if it copies none, everything in it.
func pathsManagedBy(step *state.Step, chunk *sls.Chunk, root string) ([]string, error) {
	path := hostfs.ExpandUser(value.Str(chunk.Name()))
	paths := []string{path}
	if !hostfs.Within(root, path) {
		return paths, nil
	}
	if chunk.Fun == "recurse" {
		selection, err := decl.Pick[treeSelection](chunk.Low)
		if err != nil {
			return nil, err
		}
		layout, err := selection.layOut(step.Call, chunk.Env, path)
		return append(paths, layout.paths()...), err
	}
	entries, err := hostfs.Walk(path, 0)
	for _, entry := range entries {
		paths = append(paths, entry.Path)
	}
	return paths, err
}

// removeAll removes paths in turn, and lists those that went under the key removed.
func removeAll(paths []string, changes *value.Dict) error {
	removed := value.NewList()
	for _, path := range paths {
		if err := hostfs.Remove(path); err != nil {
			return err
		}
		removed.Append(path)
		changes.Set("removed", removed)
	}
	return nil
}
