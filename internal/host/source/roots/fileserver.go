// Package roots opens the state and pillar trees that the settings name. Each backend is a tree.Source.
package roots

import (
	"fmt"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
)

// Options are the settings that decide which files a tree has.
type Options struct {
	_ struct{} `topic:"files" by:"both"`

	FollowSymlinks bool     `arg:"fileserver_followsymlinks" default:"true" help:"Follow links, out of a root too."`
	IgnoreSymlinks bool     `arg:"fileserver_ignoresymlinks" help:"Leave links out of the tree."`
	IgnoreRegex    []string `arg:"file_ignore_regex" help:"Leave out the paths in which one of these regular expressions is found."`
	IgnoreGlob     []string `arg:"file_ignore_glob" help:"Leave out the paths that match one of these globs."`
}

// States opens the state tree.
func States(opts *value.Dict) (tree.Source, error) {
	return open(opts, "file_roots")
}

// Pillars opens the pillar tree.
func Pillars(opts *value.Dict) (tree.Source, error) {
	return open(opts, "pillar_roots")
}

func open(opts *value.Dict, setting string) (tree.Source, error) {
	options, err := decl.Pick[Options](opts)
	if err != nil {
		return nil, err
	}
	if given := opts.Get(setting); given != nil && opts.GetDict(setting) == nil {
		return nil, fmt.Errorf("%s must map environments to folders, and is a %s", setting, value.TypeName(given))
	}
	roots, err := New(opts.GetDict(setting), options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", setting, err)
	}
	return roots, nil
}
