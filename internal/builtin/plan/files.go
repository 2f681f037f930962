package plan

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/data/tree"
)

// proposedFiles fetches only the files that differ from today's.
type proposedFiles struct {
	tree.Remote
	today tree.Remote
}

func (f proposedFiles) Find(ctx context.Context, env, name string) (tree.File, error) {
	proposed, err := f.Describe(ctx, env, name)
	if err != nil {
		return proposed, err
	}
	if described, err := f.today.Describe(ctx, env, name); err == nil && described == proposed {
		if found, err := f.today.Find(ctx, env, name); err == nil && found.Hash == proposed.Hash {
			return found, nil
		}
	}
	return f.Remote.Find(ctx, env, name)
}

// foundOnce is a tree that checks its copy of each file once, however many states share it.
type foundOnce struct {
	tree.Remote
	found *sync.Map
}

func (f foundOnce) Find(ctx context.Context, env, name string) (tree.File, error) {
	if known, ok := f.found.Load([2]string{env, name}); ok {
		return known.(tree.File), nil
	}
	file, err := f.Remote.Find(ctx, env, name)
	if err == nil {
		f.found.Store([2]string{env, name}, file)
	}
	return file, err
}

// comparePython doubts the whole plan for any custom code that changes: grains, states and templates may all use it.
func (p *planner) comparePython(today, proposed tree.Remote) (differs bool, _ error) {
	env := p.call.Opts().GetString("saltenv")
	envs := []string{"base"}
	if env != "" && env != "base" {
		envs = append(envs, env)
	}
	for _, env := range envs {
		before, err := customCode(p.call.Context, today, env)
		if err != nil {
			return false, err
		}
		after, err := customCode(p.call.Context, proposed, env)
		if err != nil {
			return false, err
		}
		for _, name := range keysOfBoth(before, after) {
			if before[name] != after[name] {
				differs = true
				p.doubt("the Python in %s changes, and a plan neither syncs nor runs it", name)
			}
		}
	}
	return differs, nil
}

// customCode gives the hash of each file that a sync would take.
func customCode(ctx context.Context, files tree.Remote, env string) (map[string]string, error) {
	listing, err := files.List(ctx, env, "_")
	if err != nil {
		return nil, err
	}
	hashes := map[string]string{}
	for _, name := range listing.Files {
		if strings.Contains(name, "/") && slices.Contains([]string{".py", ".so"}, path.Ext(name)) {
			file, err := files.Describe(ctx, env, name)
			if err != nil {
				return nil, err
			}
			hashes[name] = file.Hash
		}
	}
	return hashes, nil
}

func keysOfBoth[T any](a, b map[string]T) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
