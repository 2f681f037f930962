package slsutil

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/lang/module"
)

type place struct {
	Path string `arg:"path,required" help:"A path in the state tree."`
	Env  string `arg:"saltenv" default:"base" help:"The environment."`
}

func asking(question func(*module.Call, place) (bool, error)) func(*module.Call, place) (any, error) {
	return func(call *module.Call, where place) (any, error) { return question(call, where) }
}

func hasFile(call *module.Call, where place) (bool, error) {
	_, err := call.Files().Find(call.Context, where.Env, where.Path)
	if errors.Is(err, tree.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

func hasDir(call *module.Call, where place) (bool, error) {
	listing, err := call.Files().List(call.Context, where.Env, where.Path)
	return slices.Contains(listing.Dirs, where.Path), err
}

func hasPath(call *module.Call, where place) (bool, error) {
	if found, err := hasFile(call, where); found || err != nil {
		return found, err
	}
	return hasDir(call, where)
}

func findUp(call *module.Call, args struct {
	Start string   `arg:"startpath,required,nullable" help:"The folder to start in."`
	Names []string `arg:"filenames,required" help:"The names to look for in each folder, in order."`
	Env   string   `arg:"saltenv" default:"base" help:"The environment."`
}) (any, error) {
	start := path.Clean(args.Start)
	if start != "." {
		if found, err := hasPath(call, place{start, args.Env}); err != nil {
			return nil, err
		} else if !found {
			return nil, fmt.Errorf("the state tree has no '%s' to start from", start)
		}
	}
	for dir := start; ; dir = path.Dir(dir) {
		for _, name := range args.Names {
			if found, err := hasPath(call, place{path.Join(dir, name), args.Env}); found || err != nil {
				return path.Join(dir, name), err
			}
		}
		if dir == path.Dir(dir) {
			return nil, fmt.Errorf("no %s is in '%s' or above it", strings.Join(args.Names, " or "), start)
		}
	}
}
