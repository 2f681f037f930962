package host

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/replay"
	"github.com/brine-sh/brine/internal/host/source/roots"
	"github.com/brine-sh/brine/internal/host/source/vault"
	"github.com/brine-sh/brine/internal/wire"
)

// Change is what a plan proposes for an environment: a git ref, or else folders, which stand for all that it has.
type Change struct {
	Ref                string
	States, Pillar     []string
	SaltEnv, PillarEnv string
}

// Proposal is the server's trees as they would be after a change.
type Proposal struct {
	// States is the state tree.
	States tree.Source

	compiler      *PillarCompiler
	pillars       tree.Source
	reading       func(context.Context) context.Context
	changesPillar bool
	unknown       []string
}

// Propose opens the trees of a change.
func (c *PillarCompiler) Propose(ctx context.Context, change Change) (_ *Proposal, err error) {
	saltEnv, pillarEnv := cmp.Or(change.SaltEnv, "base"), cmp.Or(change.PillarEnv, "base")
	p := &Proposal{
		States: c.base.Files(), compiler: c, pillars: c.pillars, changesPillar: len(change.Pillar) > 0,
		reading: func(ctx context.Context) context.Context { return ctx },
	}
	if hasFolders := len(change.States)+len(change.Pillar) > 0; hasFolders == (change.Ref != "") {
		return nil, errors.New("a plan takes either a git ref or folders")
	} else if !hasFolders {
		proposed, err := c.git.Propose(ctx, change.Ref, saltEnv, pillarEnv)
		if err != nil {
			return nil, err
		}
		p.reading, p.changesPillar = proposed.Reading, proposed.ChangesPillar
		p.States = readAs{p.States, proposed.Reading}
		return p, nil
	}
	if p.States, err = c.withFolders(p.States, saltEnv, change.States); err != nil {
		return nil, err
	}
	if p.changesPillar && c.hasExternalFiles(pillarEnv) {
		p.unknown = []string{"ext_pillar reads git or the folders of pillar_roots, and --pillar does not stand for those"}
	}
	p.pillars, err = c.withFolders(p.pillars, pillarEnv, change.Pillar)
	return p, err
}

// hasExternalFiles tells whether an external source may read what the user takes for part of the pillar tree.
func (c *PillarCompiler) hasExternalFiles(env string) bool {
	external := value.Repr(c.base.Opts.Get("ext_pillar"))
	return c.git.HasPillars() || slices.ContainsFunc(value.Strings(c.base.Opts.GetDict("pillar_roots").Get(env)),
		func(folder string) bool { return strings.Contains(external, strings.TrimSuffix(folder, "/")) })
}

func (c *PillarCompiler) withFolders(today tree.Source, env string, folders []string) (tree.Source, error) {
	if len(folders) == 0 {
		return today, nil
	}
	options, err := decl.Pick[roots.Options](c.base.Opts)
	if err != nil {
		return nil, err
	}
	proposed, err := roots.New(value.DictOf(env, value.From(folders)), options)
	return roots.Layers{without{today, env}, proposed}, err
}

// Pillars compiles an agent's pillar as it is, and then as it would be, with none of the proposal's effects.
func (p *Proposal) Pillars(
	ctx context.Context, id string, grains *value.Dict, request wire.PillarRequest,
) wire.PlanPillars {
	request = wire.PillarRequest{SaltEnv: request.SaltEnv, PillarEnv: request.PillarEnv, ListSecrets: true}
	ctx = vault.WithAccess(ctx, p.compiler.vaultAgent(ctx, id, grains))
	tape, states := replay.NewTape(replay.OnServer), replay.Watch(p.compiler.base.Files())

	before := *p.compiler
	before.base = *tape.Recording(before.base)
	before.base.Files = func() tree.Source { return states }
	today, todaysFault := before.compileMarked(ctx, id, grains, request)
	pillars := wire.PlanPillars{Today: value.UnmarkSelf(today), Unknown: slices.Clone(p.unknown)}
	if todaysFault == nil && !p.changesPillar && !states.WasRead() {
		return pillars
	}

	after := *p.compiler
	after.base, after.pillars = *tape.Replaying(after.base, false), p.pillars
	after.base.Files, after.base.Opts = func() tree.Source { return p.States }, after.base.Opts.Clone()
	after.base.Opts.Set("pillar_safe_render_error", false)
	proposed, err := after.compileMarked(p.reading(ctx), id, grains, request)
	doubts := tape.TakeDoubts()
	for _, doubt := range doubts {
		pillars.Unknown = append(pillars.Unknown, "the pillar: "+doubt)
	}
	switch {
	case err != nil && len(doubts) == 0 && todaysFault != nil:
		pillars.Failure = "the pillar does not render, with or without the proposal: " + p.describe(id, err)
	case err != nil && len(doubts) == 0:
		pillars.Failure = "the pillar does not render: " + p.describe(id, err)
	case err == nil && todaysFault != nil:
		pillars.Unknown = append(pillars.Unknown, "the proposed pillar renders, but today's does not: "+todaysFault.Error())
	case err == nil:
		pillars.Proposed = value.UnmarkSelf(proposed)
		return pillars
	}
	pillars.Today = nil
	return pillars
}

var fileAndLine = regexp.MustCompile(`[\w./-]+\.(?:sls|jinja2?|j2|ya?ml|json|py):\d+`)

// describe gives an agent only the place of a fault, since the text there may hold another agent's secrets.
func (p *Proposal) describe(id string, fault error) string {
	base := p.compiler.base
	if safe, set := base.Opts.Lookup("pillar_safe_render_error"); set && !value.Truth(safe) {
		return base.Secrets.Text(fault.Error())
	}
	base.Log.Warn("a proposed pillar does not render", "agent", id, "error", fault)
	return cmp.Or(fileAndLine.FindString(fault.Error()), "no line is at fault") + "; the server's log has the details"
}

// without is a tree in which one environment has no files.
type without struct {
	tree.Source
	env string
}

func (w without) Find(ctx context.Context, env, path string) (tree.File, error) {
	if env == w.env {
		return tree.File{}, tree.ErrNotFound
	}
	return w.Source.Find(ctx, env, path)
}

func (w without) List(ctx context.Context, env, prefix string) (tree.Listing, error) {
	if env == w.env {
		return tree.Listing{}, nil
	}
	return w.Source.List(ctx, env, prefix)
}

// readAs is a tree at the versions that a context chooses.
type readAs struct {
	source  tree.Source
	reading func(context.Context) context.Context
}

func (r readAs) Envs(ctx context.Context) ([]string, error) { return r.source.Envs(r.reading(ctx)) }

func (r readAs) Find(ctx context.Context, env, path string) (tree.File, error) {
	return r.source.Find(r.reading(ctx), env, path)
}

func (r readAs) List(ctx context.Context, env, prefix string) (tree.Listing, error) {
	return r.source.List(r.reading(ctx), env, prefix)
}
