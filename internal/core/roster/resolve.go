package roster

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/sys/panics"
)

// ErrUncommitted means that a Query's Version is of a transaction that has yet to commit.
var ErrUncommitted = errors.New("keys or grains have changed in a transaction that is still open")

// Query is a target as a user gives it.
type Query struct {
	Target          any
	Type, Delimiter string
	Pillar          Freshness
	// Version, if set, is that of the agents table as the caller has just seen it. It spares a read of the database.
	Version int64
}

// Matches is what a target names.
type Matches struct {
	// Agents are accepted, and sorted by id.
	Agents []*Agent
	// Missing holds listed ids that name no accepted agent, and agents whose pillar was needed and failed.
	Missing []string
	// PillarsFailed says that Missing holds the latter.
	PillarsFailed bool
	// Pillar allows the compiles that the target used, so that access rules need no more.
	Pillar Freshness
}

// IDs lists the agents' ids.
func (m Matches) IDs() []string {
	ids := make([]string, len(m.Agents))
	for i, agent := range m.Agents {
		ids[i] = agent.Agent
	}
	return ids
}

// Among leaves out all agents but those with these ids.
func (m Matches) Among(ids []string) Matches {
	ids = slices.Sorted(slices.Values(ids))
	isOther := func(id string) bool {
		_, found := slices.BinarySearch(ids, id)
		return !found
	}
	m.Agents = slices.DeleteFunc(slices.Clone(m.Agents), func(agent *Agent) bool { return isOther(agent.Agent) })
	m.Missing = slices.DeleteFunc(slices.Clone(m.Missing), isOther)
	return m
}

// Compile reads a target. Its error is a *target.Error.
func (r *Roster) Compile(query Query) (*target.Target, error) {
	return target.Compile(query.Target, query.Type, target.Options{Nodegroups: r.nodegroups, Delimiter: query.Delimiter})
}

// Effort counts the agents whose pillars, and whose grains, a target may have to read.
func (r *Roster) Effort(query Query) (pillars, grains int) {
	compiled, err := r.Compile(query)
	if err != nil {
		return 0, 0
	}
	// The roster may not have been read yet.
	agents := max(int(r.size.Load()), 1)
	if compiled.NeedsPillar() {
		pillars = agents
	}
	if compiled.NeedsGrains() {
		grains = agents
	}
	return pillars, grains
}

// Resolve finds the accepted agents that a target names now.
func (r *Roster) Resolve(ctx context.Context, query Query) (Matches, error) {
	compiled, err := r.Compile(query)
	if err != nil || compiled.NeedsPillar() && nestingOf(ctx).provisional {
		return Matches{}, err
	}
	matches := Matches{Pillar: query.Pillar.orNow()}
	if ids, ok := compiled.Literal(); ok {
		slices.Sort(ids)
		found, err := r.lookup(ctx, query.Version, ids)
		for i, agent := range found {
			if agent.Accepted() {
				matches.Agents = append(matches.Agents, agent)
			} else {
				matches.Missing = append(matches.Missing, ids[i])
			}
		}
		return matches, err
	}
	all, err := r.all(ctx, query.Version)
	if err != nil {
		return Matches{}, err
	}
	outcomes := r.matchEach(ctx, compiled, all, matches.Pillar)
	if ctx.Err() != nil {
		return Matches{}, context.Cause(ctx)
	}
	for i, each := range outcomes {
		switch {
		case errors.Is(each.err, errPillarFailed):
			matches.Missing, matches.PillarsFailed = append(matches.Missing, all[i].Agent), true
		case each.err != nil:
			return Matches{}, &target.Error{Expression: value.Str(query.Target), Cause: each.err}
		case each.matched:
			matches.Agents = append(matches.Agents, all[i])
		}
	}
	return matches, nil
}

type outcome struct {
	matched bool
	err     error
}

// matchEach stops at an error of the target's own. For one that needs pillar, it works on several agents at once.
func (r *Roster) matchEach(ctx context.Context, compiled *target.Target, agents []*Agent, fresh Freshness) []outcome {
	outcomes := make([]outcome, len(agents))
	var next atomic.Int64
	work := func() {
		for ctx.Err() == nil {
			i := int(next.Add(1)) - 1
			if i >= len(agents) {
				return
			}
			if agents[i].Accepted() {
				outcomes[i].matched, outcomes[i].err = r.match(ctx, compiled, agents[i], fresh)
			}
			if err := outcomes[i].err; err != nil && !errors.Is(err, errPillarFailed) {
				next.Store(int64(len(agents)))
			}
		}
	}
	if !compiled.NeedsPillar() {
		work()
		return outcomes
	}
	var workers sync.WaitGroup
	for range cap(r.places.forTargets) {
		workers.Go(work)
	}
	workers.Wait()
	return outcomes
}

func (r *Roster) match(
	ctx context.Context, compiled *target.Target, agent *Agent, fresh Freshness,
) (_ bool, err error) {
	if !compiled.NeedsGrains() && !compiled.NeedsPillar() {
		return compiled.Match(target.Subject{ID: agent.Agent})
	}
	defer panics.Recover(r.log, "matching a target", func(fault error) { err = fault })
	return compiled.Match(r.SubjectWith(ctx, agent, fresh))
}

// Subject returns an agent as targets see it. Its grains are parsed, and its pillar compiled, only if a target asks.
func (r *Roster) Subject(ctx context.Context, agent *Agent) target.Subject {
	return r.SubjectWith(ctx, agent, Freshness{})
}

// SubjectWith is Subject with a pillar that may have been compiled earlier.
func (r *Roster) SubjectWith(ctx context.Context, agent *Agent, fresh Freshness) target.Subject {
	fresh = fresh.orNow()
	return target.Subject{ID: agent.Agent, Grain: agent.grain, PillarKeys: func(keys []string) (*value.Dict, error) {
		return r.pillarFor(ctx, agent, keys, fresh)
	}}
}
