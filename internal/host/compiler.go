package host

import (
	"cmp"
	"context"
	"errors"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/source/extpillar"
	"github.com/brine-sh/brine/internal/host/source/gitfs"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/pillar"
	"github.com/brine-sh/brine/internal/wire"
)

// PillarCompiler renders agents' pillars on this machine. It is safe for concurrent use.
type PillarCompiler struct {
	base     module.Host
	pillars  tree.Source
	git      *gitfs.Remotes
	onServer bool
}

// CompileOwn is Compile with this machine's own access to Vault. Templates get copies of their own of the settings,
// the grains and the override. The request's grains, if it has any, replace the given ones.
func (c *PillarCompiler) CompileOwn(
	ctx context.Context, id string, grains *value.Dict, request wire.PillarRequest,
) (*value.Dict, error) {
	compiled, err := c.compileMarked(ctx, id, grains, request)
	return value.UnmarkSelf(compiled), err
}

// compileMarked leaves the marks on what came from the grains, since the pillar may be read on another machine.
func (c *PillarCompiler) compileMarked(
	ctx context.Context, id string, grains *value.Dict, request wire.PillarRequest,
) (*value.Dict, error) {
	host := c.hostOf(id, cmp.Or(request.Grains, grains))
	host.Pillar = unfinishedPillar{request.Override}
	host.Functions = withFiles{c.base.Functions, c.base.Files}
	host.Files = func() tree.Source { return c.pillars }
	ctx, end := context.WithCancel(ctx)
	defer end()
	call := module.NewCall(ctx, &host, module.Job{Function: "pillar.items"})
	return pillar.Compile(call, pillar.Request{
		SaltEnv: request.SaltEnv, PillarEnv: request.PillarEnv, Override: request.Override, Remote: c.onServer,
		External: extpillar.Sources(c.git), ListSecrets: request.ListSecrets,
	})
}

// hostOf returns this machine's host with an agent's id and grains, and no pillar yet.
func (c *PillarCompiler) hostOf(id string, grains *value.Dict) module.Host {
	grains = grains.Clone()
	host := c.base
	host.ID, host.Opts = id, c.base.Opts.Clone()
	host.Opts.Set("id", id)
	if c.onServer {
		// Pillar files pick secrets by the id, so an agent must not choose it. Nor may its grains write their YAML.
		grains.Set("id", id)
		grains = value.MarkFrom(value.FromSelf, grains).(*value.Dict)
		host.Opts.Set("id", grains.Get("id"))
	}
	host.Grains = fixedGrains{grains}
	return host
}

// fixedGrains are an agent's grains as a pillar file sees them. No function can save a change to them.
type fixedGrains struct {
	grains *value.Dict
}

func (g fixedGrains) Current() *value.Dict        { return g.grains }
func (fixedGrains) Refresh(context.Context) error { return nil }

// unfinishedPillar is the pillar as its own files see it: only what the call gave.
type unfinishedPillar struct {
	override *value.Dict
}

var errPillarWithinPillar = errors.New("a pillar file cannot have the pillar compiled, since that is under way")

func (p unfinishedPillar) Current(context.Context) (*value.Dict, error) { return p.override, nil }
func (unfinishedPillar) Refresh(context.Context) error                  { return errPillarWithinPillar }

func (unfinishedPillar) Compile(context.Context, wire.PillarRequest) (*value.Dict, error) {
	return nil, errPillarWithinPillar
}

// withFiles gives functions another tree than their caller's: in a pillar file, salt:// still means the state tree.
type withFiles struct {
	module.Resolver
	files func() tree.Source
}

func (r withFiles) Resolve(call *module.Call, name string) (*module.Function, error) {
	function, err := r.Resolver.Resolve(call, name)
	if err != nil {
		return nil, err
	}
	redirected := *function
	redirected.Run = func(call *module.Call, args []any, kwargs *value.Dict) (any, error) {
		return function.Run(call.WithFiles(r.files()), args, kwargs)
	}
	return &redirected, nil
}
