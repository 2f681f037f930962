// Package plan works out what a proposal would make of an agent's highstate, and groups the answers of many agents.
package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/brine-sh/brine/internal/data/secret"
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
	compile       Compile
	tape          *replay.Tape
	pillarDiffers bool
}

// Make returns this agent's Answer to the proposal of the call's job, as plain values. No secret is in it.
func Make(call *module.Call, states state.Resolver, compile Compile) (any, error) {
	server, served := call.Host.Server.(wire.Planner)
	if !served || call.Opts().GetString("file_client") == "local" {
		return nil, errors.New("this host does not take its files from a server")
	}
	p := &planner{call: call, states: states, compile: compile, tape: replay.NewTape(replay.OnAgent)}
	if err := p.work(server); err != nil {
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

func (p *planner) work(server wire.Planner) error {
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
	trees := sharingCopies(server.PlanTrees())
	pythonDiffers, err := p.comparePython(trees, pillars.SaltEnv)
	if err != nil {
		return err
	}

	before, after := p.renderBoth(trees, pillars)
	switch fault, todaysFault := after.fault, before.fault; {
	case fault != nil && (pythonDiffers || errors.Is(fault, errInDoubt)):
		p.doubt("the highstate cannot be rendered in a plan: %v", fault)
	case fault != nil && todaysFault != nil:
		p.Failures = append(p.Failures, fault.Error(), "today's tree does not render there either")
	case fault != nil:
		p.Failures = append(p.Failures, fault.Error())
	case todaysFault != nil:
		p.doubt("the proposal renders, but today's tree does not, so there is nothing to compare with: %v", todaysFault)
	default:
		p.noteMissed(pillars, slices.Concat(before.chunks, after.chunks))
		if p.pillarDiffers {
			p.compareSettings(pillars.Today, pillars.Proposed)
		}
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

// noteMissed says which trees of the proposal are for an environment that this agent does not use.
func (p *planner) noteMissed(pillars wire.PlanPillars, chunks []*sls.Chunk) {
	if pillars.Missed != "" {
		p.Missed = append(p.Missed, pillars.Missed)
	}
	isProposed := func(chunk *sls.Chunk) bool { return chunk.Env == pillars.SaltEnv }
	if pillars.SaltEnv != "" && len(chunks) > 0 && !slices.ContainsFunc(chunks, isProposed) {
		p.Missed = append(p.Missed, fmt.Sprintf("no agent takes states from the environment '%s', which the proposal "+
			"replaces; name theirs with --saltenv", pillars.SaltEnv))
	}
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
