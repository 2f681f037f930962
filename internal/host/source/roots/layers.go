package roots

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/brine-sh/brine/internal/data/tree"
)

// Layers is several trees as one. Of two files with one path, the earlier tree's wins.
type Layers []tree.Source

// Envs implements tree.Source.
func (l Layers) Envs(ctx context.Context) (all []string, err error) {
	for _, layer := range l {
		envs, err := layer.Envs(ctx)
		if err != nil {
			return nil, err
		}
		for _, env := range envs {
			if !slices.Contains(all, env) {
				all = append(all, env)
			}
		}
	}
	return all, nil
}

// Find implements tree.Source.
func (l Layers) Find(ctx context.Context, env, path string) (tree.File, error) {
	for _, layer := range l {
		if file, err := layer.Find(ctx, env, path); !errors.Is(err, tree.ErrNotFound) {
			return file, err
		}
	}
	return tree.File{}, fmt.Errorf("%w: '%s' in the environment '%s'", tree.ErrNotFound, path, env)
}

// List implements tree.Source.
func (l Layers) List(ctx context.Context, env, prefix string) (tree.Listing, error) {
	all := tree.Listing{Symlinks: map[string]string{}}
	seen, filled := map[string]bool{}, map[string]bool{}
	for _, layer := range l {
		part, err := layer.List(ctx, env, prefix)
		if err != nil {
			return tree.Listing{}, err
		}
		for link, target := range part.Symlinks {
			if !seen[link] {
				all.Symlinks[link] = target
			}
		}
		for _, name := range slices.Concat(part.Files, part.Dirs) {
			_, empty := slices.BinarySearch(part.EmptyDirs, name)
			seen[name], filled[name] = true, filled[name] || !empty
		}
		all.Files, all.Dirs = append(all.Files, part.Files...), append(all.Dirs, part.Dirs...)
	}
	slices.Sort(all.Files)
	slices.Sort(all.Dirs)
	all.Files, all.Dirs = slices.Compact(all.Files), slices.Compact(all.Dirs)
	all.EmptyDirs = slices.DeleteFunc(slices.Clone(all.Dirs), func(dir string) bool { return filled[dir] })
	return all, nil
}
