package auth

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/auth/acl"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/drift"
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// A user reads the drift of the agents on which they could run the highstate, and of its history the changes whose
// jobs they could have started. A change outlives its job's arguments, so a rule that limits those does not count.

func readsDrift(kind, function string) bool {
	return kind == wire.KindRunner && strings.HasPrefix(function, "drift.")
}

// seesDrift returns those of the agents whose drift the user may read.
func (r *Reader) seesDrift(ctx context.Context, agents []string) ([]string, error) {
	if r.seesAll {
		return agents, nil
	}
	subjects, err := r.subjects(ctx, agents...)
	var visible []string
	for i, subject := range subjects {
		if r.mayRunHighstate(subjects[i : i+1]) {
			visible = append(visible, subject.ID)
		}
	}
	return visible, err
}

func (r *Reader) mayRunHighstate(agents []target.Subject) bool {
	return slices.ContainsFunc([]string{"state.apply", "state.highstate", "state.test"}, func(function string) bool {
		highstate := store.Job{Kind: wire.KindModule, Function: function, TargetType: target.Glob}
		return r.who.May(r.callOf(highstate, agents)) == nil
	})
}

// SeesAnyDrift tells whether there can be an agent whose drift the user may read.
func (r *Reader) SeesAnyDrift() bool { return r.mayRunHighstate(nil) }

// seesChange returns the test for the functions of the jobs that made an agent's changes.
func (r *Reader) seesChange(ctx context.Context, agent string) (func(function string) bool, error) {
	subjects, err := r.subjects(ctx, agent)
	return func(function string) bool {
		return r.seesAll || !slices.ContainsFunc(strings.Split(function, ","), func(each string) bool {
			return !r.who.rules.AllowsFreely(wire.KindModule, each, subjects)
		})
	}, err
}

// Standings tells how those of the agents stand whose drift the user may read.
func (r *Reader) Standings(ctx context.Context, agents []*roster.Agent) ([]store.Standing, error) {
	visible, err := r.seesDrift(ctx, roster.Matches{Agents: r.Agents(ctx, agents)}.IDs())
	if err != nil {
		return nil, err
	}
	return r.service.store.Standings(ctx, visible)
}

// Findings returns the states that are not right, for a standing that this reader gave.
func (r *Reader) Findings(ctx context.Context, standing store.Standing) ([]drift.Finding, error) {
	byAgent, err := drift.FindingsOf(ctx, r.service.store, []string{standing.Agent})
	return byAgent[standing.Agent], err
}

// DriftGroups is drift.GroupsOf for standings that this reader gave.
func (r *Reader) DriftGroups(ctx context.Context, standings []store.Standing) ([]*drift.Group, int, error) {
	return drift.GroupsOf(ctx, r.service.store, standings)
}

// StateChanges returns those of an agent's latest changes that the user may read.
func (r *Reader) StateChanges(ctx context.Context, agent, name string, limit int) ([]store.StateChange, error) {
	sees, err := r.seesChange(ctx, agent)
	if err != nil {
		return nil, err
	}
	changes, err := drift.HistoryOf(ctx, r.service.store, agent, name, limit)
	return slices.DeleteFunc(changes, func(c store.StateChange) bool { return !sees(c.JobFunction) }), err
}

// driftArguments is empty if they do not bind, and then the runner fails.
func driftArguments(call acl.Call) *value.Dict {
	if call.Signature == nil {
		return nil
	}
	named, _, _ := call.Signature.Named(call.Args, call.Kwargs)
	return named
}

// checkDrift refuses a call whose very answer would tell the user of what they may not read, or that changes
// what they may not.
func (r *Reader) checkDrift(ctx context.Context, call acl.Call) error {
	named := driftArguments(call)
	aim := dispatch.Request{Target: named.Get("tgt"), TargetType: named.GetString("tgt_type")}
	if searchesPillar(aim) && !r.who.rules.AllowsEverywhere("pillar.items") {
		return fmt.Errorf("%w: a pattern in a pillar target needs pillar.items on every agent", dispatch.ErrForbidden)
	}
	if call.Function == "drift.dismiss" && !r.who.rules.AllowsEverywhere("state.apply") {
		return fmt.Errorf("%w: drift.dismiss needs state.apply on every agent", dispatch.ErrForbidden)
	}
	if !named.Has("agent") {
		return nil
	}
	visible, err := r.seesDrift(ctx, []string{value.Str(named.Get("agent"))})
	if err == nil && len(visible) == 0 {
		err = fmt.Errorf("%w: an agent's history needs the right to run its highstate", dispatch.ErrForbidden)
	}
	return err
}

// visibleDrift leaves out, of what a runner of drift returned, all that the user may not read.
func (r *Reader) visibleDrift(ctx context.Context, job store.Job, result any) (any, error) {
	switch listing := result.(type) {
	case *value.Dict:
		visible, err := r.seesDrift(ctx, value.Strings(value.Tuple(listing.Keys())))
		kept := value.NewDict()
		for _, agent := range visible {
			kept.Set(agent, listing.Get(agent))
		}
		return kept, err
	case *value.List:
		sees, err := r.seesChange(ctx, value.Str(driftArguments(r.callOf(job, nil)).Get("agent")))
		return value.NewList(slices.DeleteFunc(slices.Clone(listing.Items), func(item any) bool {
			change, _ := item.(*value.Dict)
			return !sees(change.GetString("job_function"))
		})...), err
	}
	return result, nil
}
