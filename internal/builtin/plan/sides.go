package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/replay"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/sls"
	"github.com/brine-sh/brine/internal/wire"
)

// side is a highstate, without or with the proposal. It has a call of its own, so that nothing which its templates
// have read or changed reaches the other.
type side struct {
	call   *module.Call
	files  tree.Remote
	chunks []*sls.Chunk
	// fault is why there are no chunks.
	fault error
	// accumulated has what file.accumulated gives each file, and templates the text of each that has been read.
	accumulated map[string]*value.Dict
	templates   map[string]string
	// wanted has an item for each chunk.
	wanted []*wanted
}

// errInDoubt marks a failure that came of a call which a plan does not make.
var errInDoubt = errors.New("it needs a call that was not run")

// renderBoth renders today's highstate and the proposed one. They share each stage for which nothing differs: the
// compiled states, and then the states' files too.
func (p *planner) renderBoth(trees wire.PlanTrees, pillars wire.PlanPillars) (before, after *side) {
	ctx := p.call.Context
	open := func(ctx context.Context, host *module.Host, files tree.Remote, pillar *value.Dict) *side {
		host.Files = func() tree.Source { return files }
		host.Pillar = fixedPillar{pillar, p.call.Opts().GetString("pillarenv"), p.tape}
		return &side{call: module.NewCall(ctx, host, p.call.Job), files: files, templates: map[string]string{}}
	}
	recording, host := p.tape.Recording(ctx, *p.call.Host)
	before = open(recording, host, trees.Today, pillars.Today)
	replaying, host := p.tape.Replaying(ctx, *p.call.Host, p.pillarDiffers)
	after = open(replaying, host, trees.Proposed, pillars.Proposed)
	// Differ comes first, since it also asks about the proposed files in one request.
	areAlike := func() bool { return !trees.Differ(ctx) && !p.pillarDiffers && before.fault == nil }

	p.compileStates(before)
	shareStates := areAlike()
	if shareStates {
		after.takeStates(before)
		p.tape.Skip()
	}
	p.readStates(before)
	if areAlike() {
		return before, before
	} else if !shareStates {
		p.compileStates(after)
	}
	p.readStates(after)
	return before, after
}

func (p *planner) compileStates(s *side) {
	compiled, call, err := p.compile(s.call)
	switch doubts := p.tape.TakeDoubts(); {
	case err != nil && len(doubts) > 0:
		s.fault = fmt.Errorf("%w: %w", errInDoubt, err)
	case err != nil:
		s.fault = err
	default:
		s.call, s.chunks, p.Unknown = call, compiled.Chunks, append(p.Unknown, doubts...)
	}
}

// takeStates also takes what the other's SLS files have changed in place, which the states' templates see.
func (s *side) takeStates(other *side) {
	pillar, _ := other.call.Pillar() // It has been compiled.
	s.chunks = other.chunks
	s.call = s.call.WithOpts(other.call.Opts().DeepCopy()).WithGrains(other.call.Grains().DeepCopy()).
		WithPillar(pillar.DeepCopy())
}

func (p *planner) readStates(s *side) {
	s.expectSources()
	s.accumulated = accumulatedBy(s.chunks)
	for _, chunk := range s.chunks {
		p.tape.Hold(isConditional(chunk))
		wanted := s.wantedBy(chunk)
		wanted.doubts = p.tape.TakeDoubts()
		s.wanted = append(s.wanted, wanted)
	}
	p.tape.Hold(false)
}

// isConditional tells whether a real run may pass over a state's template, such as one that makes a key once.
func isConditional(chunk *sls.Chunk) bool {
	isSet := func(key string) bool { return value.Truth(chunk.Low.Get(key)) }
	for kind := range chunk.Requisites {
		if kind == sls.Prereq || strings.HasPrefix(string(kind), "on") {
			return true
		}
	}
	return slices.ContainsFunc([]string{"onlyif", "unless", "creates"}, isSet) || isOff(chunk, "replace") ||
		isOff(chunk, "create") || strings.HasPrefix(chunk.Fun, "wait")
}

// isOff tells whether an argument that is true by default is given as false.
func isOff(chunk *sls.Chunk, key string) bool {
	given := chunk.Low.Get(key)
	return given != nil && (!value.Truth(given) || strings.EqualFold(value.Str(given), "false"))
}

func accumulatedBy(chunks []*sls.Chunk) map[string]*value.Dict {
	byFile := map[string]*value.Dict{}
	for _, chunk := range chunks {
		if chunk.State == "file" && chunk.Fun == "accumulated" {
			file := chunk.Low.GetString("filename")
			texts := byFile[file].Clone()
			texts.Set(chunk.Name(), value.NewList(slices.Concat(
				value.Listify(texts.Get(chunk.Name())), value.Listify(chunk.Low.Get("text")))...))
			byFile[file] = texts
		}
	}
	return byFile
}

// fixedPillar is one side's pillar.
type fixedPillar struct {
	pillar *value.Dict
	env    string
	tape   *replay.Tape
}

func (f fixedPillar) Current(context.Context) (*value.Dict, error) { return f.pillar, nil }
func (fixedPillar) Refresh(context.Context) error                  { return nil }

func (f fixedPillar) Compile(_ context.Context, request wire.PillarRequest) (*value.Dict, error) {
	if request.Override.Len() > 0 || request.PillarEnv != "" && request.PillarEnv != f.env {
		return nil, f.tape.Doubt("a template asks for another pillar than the highstate's own, which a plan lacks")
	}
	return f.pillar.DeepCopy(), nil
}
