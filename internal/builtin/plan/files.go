package plan

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/sls"
	"github.com/brine-sh/brine/internal/wire"
)

// sharingCopies returns trees that fetch and check as little as they can.
func sharingCopies(trees wire.PlanTrees) wire.PlanTrees {
	trees.Today = foundOnce{trees.Today, &sync.Map{}}
	trees.Proposed = foundOnce{proposedFiles{trees.Proposed, trees.Today}, &sync.Map{}}
	return trees
}

// ExpectSLS asks in one request about the files that a top file names.
func ExpectSLS(call *module.Call, matches sls.Matches) {
	for _, match := range matches {
		var paths []string
		for _, name := range match.Mods {
			stem := strings.ReplaceAll(name, ".", "/")
			paths = append(paths, stem+".sls", stem+"/init.sls")
		}
		call.Files().(tree.Remote).Expect(call.Context, match.Env, paths)
	}
}

// expectSources does the same for the states' sources.
func (s *side) expectSources() {
	paths := map[string][]string{}
	for _, chunk := range s.chunks {
		for _, given := range textsIn(chunk.Low.Get("source"), nil) {
			if source, err := fetch.Parse(given, chunk.Env); err == nil && source.Kind == fetch.Tree {
				paths[source.Env] = append(paths[source.Env], source.Path)
			}
		}
	}
	for env, some := range paths {
		s.files.Expect(s.call.Context, env, some)
	}
}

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
	if described, err := f.today.Describe(ctx, env, name); err == nil && described.Hash == proposed.Hash {
		if found, err := f.today.Find(ctx, env, name); err == nil && found.Hash == proposed.Hash {
			found.Mode = proposed.Mode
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
func (p *planner) comparePython(trees wire.PlanTrees, env string) (differs bool, _ error) {
	if env == "" {
		return false, nil
	}
	before, err := customCode(p.call.Context, trees.Today, env)
	if err != nil {
		return false, err
	}
	after, err := customCode(p.call.Context, trees.Proposed, env)
	if err != nil {
		return false, err
	}
	for _, name := range keysOfBoth(before, after) {
		if before[name] != after[name] {
			differs = true
			p.doubt("the Python in %s changes, and a plan neither syncs nor runs it", name)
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
	names := slices.DeleteFunc(slices.Clone(listing.Files), func(name string) bool {
		return !strings.Contains(name, "/") || !slices.Contains([]string{".py", ".so"}, path.Ext(name))
	})
	files.Expect(ctx, env, names)
	hashes := map[string]string{}
	for _, name := range names {
		file, err := files.Describe(ctx, env, name)
		if err != nil {
			return nil, err
		}
		hashes[name] = file.Hash
	}
	return hashes, nil
}

func keysOfBoth[T any](a, b map[string]T) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
