package gitfs

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/host/source/roots"
)

const (
	baseEnv        = "base"
	shortestCommit = 7
)

// stateTree is gitfs_remotes, with branches and tags as environments.
type stateTree struct{ *Remotes }

func (s stateTree) Envs(ctx context.Context) ([]string, error) {
	ctx = tree.WithReader(ctx, "")
	var envs []string
	for _, e := range s.states {
		refs, err := s.refsOf(ctx, e.mirror)
		if err != nil {
			return nil, err
		}
		candidates := []string{baseEnv}
		for env := range e.perEnv {
			candidates = append(candidates, env)
		}
		for ref := range refs {
			if _, name, _ := strings.Cut(ref, "/"); !e.isMapped(name) {
				candidates = append(candidates, name)
			}
		}
		for _, env := range candidates {
			if e.exposes(env) && e.resolve(ctx, refs, e.refFor(env)) != "" {
				envs = append(envs, env)
			}
		}
	}
	slices.Sort(envs)
	return slices.Compact(envs), nil
}

func (s stateTree) Find(ctx context.Context, env, path string) (tree.File, error) {
	layers, err := s.layers(ctx, env)
	if err != nil {
		return tree.File{}, err
	}
	return layers.Find(ctx, env, path)
}

func (s stateTree) List(ctx context.Context, env, prefix string) (tree.Listing, error) {
	layers, err := s.layers(ctx, env)
	if err != nil {
		return tree.Listing{}, err
	}
	return layers.List(ctx, env, prefix)
}

func (s stateTree) layers(ctx context.Context, env string) (layers roots.Layers, err error) {
	ctx = tree.WithReader(ctx, "")
	for _, e := range s.states {
		if !e.exposes(env) {
			continue
		}
		refs, err := s.refsOf(ctx, e.mirror)
		if err != nil {
			return nil, err
		}
		ref, own := cmp.Or(e.AllEnvs, e.refFor(env)), e.perEnv[env]
		if commit := e.resolve(ctx, refs, ref, e.Fallback); commit != "" && ref != "" {
			root, mountpoint := inside(cmp.Or(own.Root, e.Root)), inside(cmp.Or(own.Mountpoint, e.Mountpoint))
			layers = append(layers, view{s.Remotes, e.mirror, env, commit, root, mountpoint})
		}
	}
	return layers, nil
}

// CommitOf names the commit that each state remote gave an environment in a revision, with spaces between. It runs no
// git, so it passes over a ref that is itself a hash.
func (r *Remotes) CommitOf(revision Revision, env string) string {
	var commits []string
	for _, e := range r.states {
		byName := *e
		byName.RefTypes = slices.DeleteFunc(slices.Clone(e.RefTypes), func(kind string) bool { return kind == "sha" })
		ref := cmp.Or(e.AllEnvs, e.refFor(env))
		commit := byName.resolve(context.Background(), revision[e.mirror.name], ref, e.Fallback)
		if commit != "" && ref != "" && e.exposes(env) && !slices.Contains(commits, commit) {
			commits = append(commits, commit)
		}
	}
	return strings.Join(commits, " ")
}

// refFor names an environment's own ref, or none.
func (e *entry) refFor(env string) string {
	switch {
	case e.perEnv[env].Ref != "":
		return e.perEnv[env].Ref
	case env == baseEnv:
		return e.Base
	case e.NoMapping:
		return ""
	}
	return env
}

// isMapped tells whether a ref is listed under another name than its own.
func (e *entry) isMapped(ref string) bool {
	for _, own := range e.perEnv {
		if own.Ref == ref {
			return true
		}
	}
	return ref == e.Base
}

// resolve returns the commit of the first name that has one, or "".
func (e *entry) resolve(ctx context.Context, refs Refs, names ...string) string {
	for _, name := range names {
		for _, kind := range e.RefTypes {
			commit := ""
			switch {
			case kind == "branch":
				commit = refs["heads/"+name]
			case kind == "tag":
				commit = refs["tags/"+name]
			case kind == "sha" && len(name) >= shortestCommit && strings.Trim(name, "0123456789abcdef") == "":
				commit = e.mirror.commitOf(ctx, name)
			}
			if commit != "" {
				return commit
			}
		}
	}
	return ""
}

// exposes applies the lists, whose items are names, globs or regular expressions.
func (e *entry) exposes(env string) bool {
	matches := func(pattern string) bool {
		if glob.Match(pattern, env) {
			return true
		}
		compiled, err := pyre.Compile(pattern, 0)
		if err != nil {
			return false
		}
		match, _ := compiled.FullMatch(env)
		return match != nil
	}
	return !slices.ContainsFunc(e.Blacklist, matches) &&
		(len(e.Whitelist) == 0 || slices.ContainsFunc(e.Whitelist, matches))
}
