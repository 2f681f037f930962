// Package tree describes a state or pillar tree, wherever its files come from.
package tree

import (
	"context"
	"errors"
	"io/fs"
)

// ErrNotFound means that the tree has no such file. Any other error means that the tree could not be read, and must
// never be taken for absence.
var ErrNotFound = errors.New("no such file")

// Source is a tree with its environments. Paths are relative, with forward slashes.
type Source interface {
	// Envs lists the environments, in the configured order.
	Envs(ctx context.Context) ([]string, error)
	// Find returns one file, fetching it first if the tree is remote.
	Find(ctx context.Context, env, path string) (File, error)
	// List returns everything in an environment whose path starts with prefix.
	List(ctx context.Context, env, prefix string) (Listing, error)
}

// File is a file of a tree that can be read on this machine.
type File struct {
	// Path is where to read it: under a root, or in the agent's cache.
	Path string `json:"-"`
	// Hash is the SHA-256 of the content, in hex.
	Hash string      `json:"hash"`
	Size int64       `json:"size"`
	Mode fs.FileMode `json:"mode"`
}

// Listing is part of an environment. Each list is sorted.
type Listing struct {
	Files     []string `json:"files"`
	Dirs      []string `json:"dirs"`
	EmptyDirs []string `json:"empty_dirs"`
	// Symlinks gives each link's target. A link to a file is among Files too.
	Symlinks map[string]string `json:"symlinks"`
}

// Remote is a Source whose Find copies each file to this machine.
type Remote interface {
	Source
	// Describe is Find without the copy, and so without a Path.
	Describe(ctx context.Context, env, path string) (File, error)
	// Expect asks about many files in one request, so that Describe needs none for them. Describe reports any fault.
	Expect(ctx context.Context, env string, paths []string)
	// CacheDir returns the folder that holds the copies of one file, if there are any. It may be removed.
	CacheDir(env, path string) string
}
