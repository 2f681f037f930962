package drift

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/brine-sh/brine/store"
)

// mostGrouped bounds the findings that one grouping reads.
const mostGrouped = 10_000

// Statuses lists the ways in which an agent can stand.
func Statuses() []string {
	return []string{store.DriftRight, store.DriftDrifted, store.DriftPending, store.DriftFailed, store.DriftUnseen}
}

// FindingsOf returns the states that are not right, by agent, with their secrets masked.
func FindingsOf(ctx context.Context, db *store.Store, agents []string) (map[string][]Finding, error) {
	stored, err := db.Findings(ctx, agents)
	if err != nil {
		return nil, err
	}
	// The agent has masked those that it knew.
	secrets, err := db.Secrets(ctx)
	if err != nil {
		return nil, err
	}
	byAgent := make(map[string][]Finding, len(stored))
	for _, each := range stored {
		findings, err := decodeFindings(each.Findings)
		if err != nil {
			return nil, err
		}
		for i := range findings {
			f := &findings[i]
			f.ID, f.Name, f.Comment = secrets.Text(f.ID), secrets.Text(f.Name), secrets.Text(f.Comment)
			if f.Owed {
				f.Comment += "\nIts reaction to a change is still to be done. Once you have done it, run drift.dismiss."
			}
		}
		byAgent[each.Agent] = findings
	}
	return byAgent, nil
}

// HistoryOf is store.StateChanges, with the secrets masked.
func HistoryOf(ctx context.Context, db *store.Store, agent, name string, limit int) ([]store.StateChange, error) {
	changes, err := db.StateChanges(ctx, agent, name, limit)
	if err != nil {
		return nil, err
	}
	secrets, err := db.Secrets(ctx)
	if err != nil {
		return nil, err
	}
	for i := range changes {
		c := &changes[i]
		c.ID, c.Name, c.Changes = secrets.Text(c.ID), secrets.Text(c.Name), secrets.Dict(c.Changes)
	}
	return changes, nil
}

// Group is one state that is wrong in one way on some agents.
type Group struct {
	SLS, ID, Function, Kind string
	// Source and Comment are those on one of the agents.
	Source, Comment string
	Count           int
	// alike has the agents, in sets that share all their findings.
	alike [][]string
}

// Agents lists the group's agents, in order.
func (g Group) Agents() []string {
	agents := slices.Concat(g.alike...)
	slices.Sort(agents)
	return agents
}

// GroupsOf groups findings by state, with the most widespread first. It reads those of one agent for each pattern, and
// counts the agents whose rare patterns it had no room for.
func GroupsOf(ctx context.Context, db *store.Store, standings []store.Standing) (_ []*Group, leftOut int, _ error) {
	byPattern, wrong := map[string][]string{}, map[string]int{}
	for _, each := range standings {
		if each.Wrong > 0 {
			byPattern[each.Pattern], wrong[each.Agent] = append(byPattern[each.Pattern], each.Agent), each.Wrong
		}
	}
	sets := slices.SortedFunc(maps.Values(byPattern), func(a, b []string) int {
		return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a[0], b[0]))
	})
	var samples []string
	room := mostGrouped
	for _, agents := range sets {
		if room <= 0 {
			leftOut += len(agents)
			continue
		}
		samples, room = append(samples, agents[0]), room-wrong[agents[0]]
	}
	findings, err := FindingsOf(ctx, db, samples)
	groups := map[[4]string]*Group{}
	for _, agents := range sets {
		// The items of `names` are several states with one ID.
		counted := map[*Group]bool{}
		for _, f := range findings[agents[0]] {
			key := [4]string{f.SLS, f.ID, f.Function, f.Kind}
			if groups[key] == nil {
				groups[key] = &Group{
					SLS: f.SLS, ID: f.ID, Function: f.Function, Kind: f.Kind, Source: f.Source, Comment: f.Comment,
				}
			}
			if g := groups[key]; !counted[g] {
				counted[g], g.alike, g.Count = true, append(g.alike, agents), g.Count+len(agents)
			}
		}
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b *Group) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.SLS, b.SLS),
			cmp.Compare(a.ID, b.ID), cmp.Compare(a.Function, b.Function))
	}), leftOut, err
}
