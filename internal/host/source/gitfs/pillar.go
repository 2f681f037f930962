package gitfs

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/source/roots"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/pillar"
)

// anyBranch stands for the branch of the environment that a pillar is compiled for.
const anyBranch = "__env__"

// Pillar is the external pillar git. Each remote is a pillar tree, which may include from the others in its
// environment.
func (r *Remotes) Pillar(call *module.Call, _ *value.Dict, options any) (*value.Dict, error) {
	entries, known := r.pillars[value.Repr(options)]
	if !known {
		return nil, errors.New("it needs a list of remotes, in the configuration")
	}
	var views []view
	for _, e := range entries {
		found, err := r.pillarView(call, e)
		if err != nil {
			return nil, err
		}
		if found.commit != "" {
			views = append(views, found)
		}
	}
	includes, set := call.Opts().Lookup("git_pillar_includes")
	var parts []*value.Dict
	for i, own := range views {
		if own.mountpoint != "" {
			continue
		}
		layers := roots.Layers{own}
		for j, other := range views {
			if j != i && other.env == own.env && (!set || value.Truth(includes)) {
				layers = append(layers, other)
			}
		}
		part, err := pillar.OfTree(call.WithFiles(layers), own.env)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", own.mirror.URL, err)
		}
		parts = append(parts, part)
	}
	return pillar.Merge(call, parts...)
}

// pillarView has no commit if the remote has no part in this pillar.
func (r *Remotes) pillarView(call *module.Call, e *entry) (view, error) {
	wanted := call.Opts().GetString("pillarenv")
	branch, env := e.Branch, e.Env
	switch branch {
	case anyBranch:
		asked := cmp.Or(wanted, call.Opts().GetString("saltenv"), baseEnv)
		branch, env = cmp.Or(e.AllEnvs, asked), cmp.Or(env, asked)
		if branch == baseEnv {
			branch = e.Base
		}
	case e.Base:
		env = cmp.Or(env, baseEnv)
	}
	if env = cmp.Or(env, branch); wanted != "" && env != wanted {
		return view{}, nil
	}
	refs, err := r.refsOf(call.Context, e.mirror)
	if err != nil {
		return view{}, err
	}
	commit := e.resolve(call.Context, refs, branch, e.Fallback)
	if commit == "" && (e.Branch != anyBranch || branch == e.Base) {
		return view{}, fmt.Errorf("%s has no branch or tag '%s'", e.URL, branch)
	}
	return view{r, e.mirror, env, commit, inside(e.Root), inside(e.Mountpoint)}, nil
}
