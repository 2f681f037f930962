// Package plan works out what a proposal would make of an agent's highstate, and groups the answers of many agents.
package plan

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/replay"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/sls"
	"github.com/brine-sh/brine/internal/wire"
)

// Compile renders a highstate from a call's files and pillar. The call that it returns has the run's opts.
type Compile func(*module.Call) (*sls.Compiled, *module.Call, error)

// planner makes one agent's Answer.
type planner struct {
	Answer
	call          *module.Call
	states        state.Resolver
	tape          *replay.Tape
	pillarDiffers bool
}

// Make returns this agent's Answer to the proposal of the call's job, as plain values. No secret is in it.
func Make(call *module.Call, states state.Resolver, compile Compile) (any, error) {
	server, served := call.Host.Server.(wire.Planner)
	files, isRemote := call.Files().(tree.Remote)
	if !served || !isRemote || call.Opts().GetString("file_client") == "local" {
		return nil, errors.New("this host does not take its files from a server")
	}
	p := &planner{call: call, states: states, tape: replay.NewTape(replay.OnAgent)}
	if err := p.work(server, files, compile); err != nil {
		return nil, err
	}
	// Each part was masked before it became text. This pass is for errors and names.
	p.Answer = p.mapText(call.Host.Secrets.Text)
	p.Own = ownWords(call)
	encoded, err := json.Marshal(p.Answer)
	if err != nil {
		return nil, err
	}
	return value.FromJSON(encoded)
}

func (p *planner) work(server wire.Planner, files tree.Remote, compile Compile) error {
	ctx, opts := p.call.Context, p.call.Opts()
	request := wire.PillarRequest{SaltEnv: opts.GetString("saltenv"), PillarEnv: opts.GetString("pillarenv")}
	pillars, err := server.PlanPillars(ctx, request)
	if err != nil {
		return err
	}
	p.Unknown = pillars.Unknown
	if pillars.Failure != "" {
		p.Failures = []string{pillars.Failure}
	}
	if pillars.Today == nil {
		return nil
	}
	if p.takeSecrets(pillars.Today); pillars.Proposed == nil {
		pillars.Proposed = pillars.Today
	} else {
		p.takeSecrets(pillars.Proposed)
		p.pillarDiffers = value.Repr(pillars.Today) != value.Repr(pillars.Proposed)
	}
	today := foundOnce{files, &sync.Map{}}
	proposed := foundOnce{proposedFiles{server.ProposedFiles(), today}, &sync.Map{}}
	pythonDiffers, err := p.comparePython(today, proposed)
	if err != nil {
		return err
	}

	before, todaysFault := p.render(p.tape.Recording(*p.call.Host), today, fixedPillar{pillars.Today, request}, compile)
	after, fault := p.render(p.tape.Replaying(*p.call.Host, p.pillarDiffers), proposed,
		fixedPillar{pillars.Proposed, request}, compile)
	switch {
	case fault != nil && (pythonDiffers || errors.Is(fault, errInDoubt)):
		p.doubt("the highstate cannot be rendered in a plan: %v", fault)
	case fault != nil && todaysFault != nil:
		p.Failures = append(p.Failures, fault.Error(), "today's tree does not render there either")
	case fault != nil:
		p.Failures = append(p.Failures, fault.Error())
	case todaysFault != nil:
		p.doubt("the proposal renders, but today's tree does not, so there is nothing to compare with: %v", todaysFault)
	default:
		p.compareSettings(pillars.Today, pillars.Proposed)
		return errors.Join(p.compare(before, after), ctx.Err())
	}
	return ctx.Err()
}

func (p *planner) doubt(format string, details ...any) {
	if doubt := fmt.Sprintf(format, details...); !slices.Contains(p.Unknown, doubt) {
		p.Unknown = append(p.Unknown, doubt)
	}
}

func (p *planner) takeSecrets(pillar *value.Dict) {
	listed, _ := pillar.Delete(wire.SecretsKey)
	p.call.Host.Secrets.Add(value.Strings(listed)...)
	p.call.Host.Secrets.Add(secret.InPillar(pillar, p.call.Host.Opts)...)
}

// errInDoubt marks a failure that came of a call which a plan does not make.
var errInDoubt = errors.New("it needs a call that was not run")

// render gives each side a call of its own, so that nothing which one has read or changed reaches the other.
func (p *planner) render(host *module.Host, files tree.Remote, pillar fixedPillar, compile Compile) (*side, error) {
	host.Files, host.Pillar = func() tree.Source { return files }, pillar
	compiled, call, err := compile(module.NewCall(p.call.Context, host, p.call.Job))
	doubts := p.tape.TakeDoubts()
	if err != nil && len(doubts) > 0 {
		return nil, fmt.Errorf("%w: %w", errInDoubt, err)
	} else if err != nil {
		return nil, err
	}
	p.Unknown = append(p.Unknown, doubts...)
	rendered := newSide(call, files, compiled.Chunks)
	for _, chunk := range compiled.Chunks {
		wanted := rendered.wantedBy(chunk)
		wanted.doubts = p.tape.TakeDoubts()
		rendered.wanted = append(rendered.wanted, wanted)
	}
	return rendered, nil
}

// fixedPillar is one side's pillar.
type fixedPillar struct {
	pillar  *value.Dict
	request wire.PillarRequest
}

func (f fixedPillar) Current(context.Context) (*value.Dict, error) { return f.pillar, nil }
func (fixedPillar) Refresh(context.Context) error                  { return nil }

func (f fixedPillar) Compile(_ context.Context, request wire.PillarRequest) (*value.Dict, error) {
	if request.Override.Len() > 0 || request.PillarEnv != "" && request.PillarEnv != f.request.PillarEnv {
		return nil, errors.New("a plan has only the highstate's own pillar")
	}
	return f.pillar.DeepCopy(), nil
}

// ownWords gives the texts that are particular to this agent, each with what stands for it in a group.
func ownWords(call *module.Call) map[string]string {
	grains, words := call.Grains(), map[string]string{}
	for _, address := range slices.Concat(value.Strings(grains.Get("ipv4")), value.Strings(grains.Get("ipv6"))) {
		if parsed, err := netip.ParseAddr(address); err == nil && address != "127.0.0.1" && parsed != netip.IPv6Loopback() {
			words[address] = "<address>"
		}
	}
	words[grains.GetString("fqdn")] = "<fqdn>"
	words[grains.GetString("host")] = "<host>"
	words[call.Host.ID] = "<id>"
	delete(words, "")
	return words
}
