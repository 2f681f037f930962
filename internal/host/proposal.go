package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/replay"
	"github.com/brine-sh/brine/internal/host/source/roots"
	"github.com/brine-sh/brine/internal/host/source/vault"
	"github.com/brine-sh/brine/internal/lang/pillar"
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

	compiler *PillarCompiler
	pillars  tree.Source
	reading  func(context.Context) context.Context
	// These are the environments that change. Each is empty if its tree does not.
	saltEnv, pillarEnv string
	// opts name the proposed folders as the roots, and replaced lists those that they stand for.
	opts     *value.Dict
	replaced []string
	unknown  []string
}

// Propose opens the trees of a change.
func (c *PillarCompiler) Propose(ctx context.Context, change Change) (*Proposal, error) {
	saltEnv := cmp.Or(change.SaltEnv, "base")
	pillarEnv, err := c.pillarEnvOf(ctx, change)
	if err != nil {
		return nil, err
	}
	p := &Proposal{
		States: c.base.Files(), compiler: c, pillars: c.pillars, opts: withoutCredentials(c.base.Opts),
		reading: func(ctx context.Context) context.Context { return ctx },
	}
	p.opts.Set("pillar_safe_render_error", false)
	changesStates, changesPillar := len(change.States) > 0, len(change.Pillar) > 0
	if hasFolders := changesStates || changesPillar; hasFolders == (change.Ref != "") {
		return nil, errors.New("a plan takes either a git ref or folders")
	} else if !hasFolders {
		proposed, err := c.git.Propose(ctx, change.Ref, saltEnv, pillarEnv)
		if err != nil {
			return nil, err
		}
		p.reading, p.States = proposed.Reading, readAs{p.States, proposed.Reading}
		changesStates, changesPillar = proposed.ChangesStates, proposed.ChangesPillar
	} else if changesPillar && c.hasExternalFiles(pillarEnv) {
		p.unknown = []string{"ext_pillar reads git or the folders of pillar_roots, and --pillar does not stand for those"}
	}
	if changesStates {
		p.saltEnv = saltEnv
	}
	if changesPillar {
		p.pillarEnv = pillarEnv
	}
	if p.States, err = p.withFolders(p.States, "file_roots", saltEnv, change.States); err != nil {
		return nil, err
	}
	p.pillars, err = p.withFolders(p.pillars, "pillar_roots", pillarEnv, change.Pillar)
	return p, err
}

// withoutCredentials hides the server's passwords and keys from a proposed pillar, since its author may have no more
// than the right to apply states on one agent. The settings that the compile itself needs stay whole.
func withoutCredentials(opts *value.Dict) *value.Dict {
	shown := secret.HideInSettings(opts).(*value.Dict)
	for name, setting := range opts.All() {
		fields, _ := setting.(*value.Dict)
		isSDB, isOwnVault := fields.Has("driver"), name == "vault" && vault.Location(opts) == "local"
		if isSDB || isOwnVault || name == "ext_pillar" {
			shown.Set(name, value.Copy(setting))
		}
	}
	return shown
}

// pillarEnvOf takes, unless the change names one, the states' environment if the pillar has that too, and else base.
func (c *PillarCompiler) pillarEnvOf(ctx context.Context, change Change) (string, error) {
	env := cmp.Or(change.PillarEnv, change.SaltEnv, "base")
	if env == "base" || c.git.ServesPillar(env) {
		return env, nil
	}
	switch listing, err := c.pillars.List(ctx, env, ""); {
	case err != nil || len(listing.Files) > 0:
		return env, err
	case change.PillarEnv != "":
		return "", fmt.Errorf("the pillar has no environment '%.100s'", env)
	}
	return "base", nil
}

// hasExternalFiles tells whether an external source may read what the user takes for part of the pillar tree.
func (c *PillarCompiler) hasExternalFiles(env string) bool {
	external := value.Repr(c.base.Opts.Get("ext_pillar"))
	return c.git.HasPillars() || slices.ContainsFunc(value.Strings(c.base.Opts.GetDict("pillar_roots").Get(env)),
		func(folder string) bool { return strings.Contains(external, strings.TrimSuffix(folder, "/")) })
}

func (p *Proposal) withFolders(today tree.Source, setting, env string, folders []string) (tree.Source, error) {
	if len(folders) == 0 {
		return today, nil
	}
	options, err := decl.Pick[roots.Options](p.opts)
	if err != nil {
		return nil, err
	}
	byEnv := p.opts.GetDict(setting).Clone()
	for _, folder := range value.Strings(byEnv.Get(env)) {
		p.replaced = append(p.replaced, strings.TrimSuffix(folder, "/")+"/")
	}
	byEnv.Set(env, value.From(folders))
	p.opts.Set(setting, byEnv)
	proposed, err := roots.Confined(value.DictOf(env, value.From(folders)), options)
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
	recording, host := tape.Recording(ctx, before.base)
	before.base = *host
	before.base.Files = func() tree.Source { return states }
	today, todaysFault := before.compileMarked(recording, id, grains, request)
	pillars := wire.PlanPillars{Today: value.UnmarkSelf(today), Unknown: slices.Clone(p.unknown), SaltEnv: p.saltEnv}
	own := pillar.Request{SaltEnv: request.SaltEnv, PillarEnv: request.PillarEnv}.WithDefaults(before.base.Opts).PillarEnv
	if p.pillarEnv != "" && own != "" && own != p.pillarEnv {
		pillars.Missed = fmt.Sprintf("no agent takes its pillar from the environment '%s', which the proposal replaces; "+
			"name theirs with --pillarenv", p.pillarEnv)
	}
	if todaysFault == nil && p.pillarEnv == "" && !states.WasRead() {
		return pillars
	}

	after := *p.compiler
	replaying, host := tape.Replaying(p.reading(ctx), after.base, false, p.replaced...)
	after.base, after.pillars = *host, p.pillars
	after.base.Files, after.base.Opts = func() tree.Source { return p.States }, p.opts
	proposed, err := after.compileMarked(replaying, id, grains, request)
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
