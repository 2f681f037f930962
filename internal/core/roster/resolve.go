package roster

import (
	"context"
	"errors"
	"slices"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
)

var errPillarFailed = errors.New("the agent's pillar does not compile")

// Query is a target as a user gives it.
type Query struct {
	Target          any
	Type, Delimiter string
}

// Matches is what a target names.
type Matches struct {
	// Agents are accepted, and sorted by id.
	Agents []*Agent
	// Missing holds listed ids that name no accepted agent, and agents whose pillar was needed and failed.
	Missing []string
}

// IDs lists the agents' ids.
func (m Matches) IDs() []string {
	ids := make([]string, len(m.Agents))
	for i, agent := range m.Agents {
		ids[i] = agent.Agent
	}
	return ids
}

// Compile reads a target. Its error is a *target.Error.
func (r *Roster) Compile(query Query) (*target.Target, error) {
	return target.Compile(query.Target, query.Type, target.Options{Nodegroups: r.nodegroups, Delimiter: query.Delimiter})
}

// Resolve finds the accepted agents that a target names now.
func (r *Roster) Resolve(ctx context.Context, query Query) (Matches, error) {
	compiled, err := r.Compile(query)
	if err != nil {
		return Matches{}, err
	}
	if ids, ok := compiled.Literal(); ok {
		return r.resolveIDs(ctx, slices.Sorted(slices.Values(ids)))
	}
	all, err := r.All(ctx)
	if err != nil {
		return Matches{}, err
	}
	var matches Matches
	for _, agent := range all {
		if !agent.Accepted() {
			continue
		}
		subject := target.Subject{ID: agent.Agent}
		if compiled.NeedsGrains() || compiled.NeedsPillar() {
			subject = r.Subject(ctx, agent)
		}
		switch matched, err := compiled.Match(subject); {
		case errors.Is(err, errPillarFailed):
			matches.Missing = append(matches.Missing, agent.Agent)
		case err != nil:
			return Matches{}, &target.Error{Expression: value.Str(query.Target), Cause: err}
		case matched:
			matches.Agents = append(matches.Agents, agent)
		}
	}
	return matches, nil
}

func (r *Roster) resolveIDs(ctx context.Context, ids []string) (matches Matches, err error) {
	found, err := r.Lookup(ctx, ids...)
	for i, agent := range found {
		if agent.Accepted() {
			matches.Agents = append(matches.Agents, agent)
		} else {
			matches.Missing = append(matches.Missing, ids[i])
		}
	}
	return matches, err
}

// Subject returns an agent as targets see it. Its grains are parsed, and its pillar compiled, only if a target asks.
func (r *Roster) Subject(ctx context.Context, agent *Agent) target.Subject {
	return target.Subject{ID: agent.Agent, Grain: agent.grain, Pillar: func() (*value.Dict, error) {
		if agent.Grains() == nil {
			return nil, nil
		}
		pillar, err := r.Pillar(ctx, agent, wire.PillarRequest{})
		if err != nil {
			r.log.Warn("a target needs a pillar that does not compile", "agent", agent.Agent, "cause", err)
			return nil, errPillarFailed
		}
		return pillar, nil
	}}
}

// Pillar compiles an agent's pillar from its stored grains.
func (r *Roster) Pillar(ctx context.Context, agent *Agent, request wire.PillarRequest) (*value.Dict, error) {
	grains := agent.Grains()
	if grains == nil {
		grains = agent.vouch(value.NewDict())
	}
	request.Grains = nil
	return r.pillars.Compile(ctx, agent.Agent, grains, request)
}
