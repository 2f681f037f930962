package web

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/drift"
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

const (
	agentsPerGroup = 12
	// The agents to correct go in an address, whose length proxies limit.
	longestTarget   = 4000
	changesPerAgent = 20
)

type driftGroup struct {
	*drift.Group
	Named []string
	// Target lists the first Targeted agents. It is empty if the user may not apply states to them.
	Target   string
	Targeted int
}

type driftPage struct {
	Counts []statusCount
	Groups []driftGroup
	// Unseen has the first of UnseenCount.
	Unseen               []string
	UnseenCount, LeftOut int
	Problem, More        string
}

func countStandings(standings []store.Standing) (counts []statusCount) {
	if len(standings) == 0 {
		return nil
	}
	byStatus := map[string]int{}
	for _, each := range standings {
		byStatus[each.Status]++
	}
	for _, status := range drift.Statuses() {
		counts = append(counts, statusCount{Status: status, Count: byStatus[status]})
	}
	return counts
}

func (v *visit) drift() error {
	var shown driftPage
	result := page{Template: "drift", Title: "Drift", Section: "drift", Refresh: slowRefresh, Data: &shown}
	matches, err := v.Roster.Resolve(v.ctx, v.agentQuery(usualTargetType))
	if err != nil {
		told := v.explain(err)
		shown.Problem, result.Status, result.Refresh = told.Message, told.Status, 0
		return v.show(result)
	}
	standings, err := v.reader.Standings(v.ctx, v.searchAgents(matches.Agents))
	if err != nil {
		return err
	}
	shown.Counts = countStandings(standings)
	for _, each := range standings {
		if each.Status != store.DriftUnseen {
			continue
		} else if shown.UnseenCount++; shown.UnseenCount <= pageSize {
			shown.Unseen = append(shown.Unseen, each.Agent)
		}
	}
	groups, leftOut, err := v.reader.DriftGroups(v.ctx, standings)
	if err != nil {
		return err
	}
	if kind := v.param("kind"); kind != "" {
		groups = slices.DeleteFunc(groups, func(group *drift.Group) bool { return group.Kind != kind })
	}
	groups, shown.More = pageOf(v, groups, pageSize)
	shown.LeftOut = leftOut
	for _, group := range groups {
		shown.Groups = append(shown.Groups, v.driftGroup(group))
	}
	return v.show(result)
}

// driftGroup leaves the last word on who may correct which agents to the command's preview.
func (v *visit) driftGroup(group *drift.Group) driftGroup {
	agents := group.Agents()
	shown := driftGroup{Group: group, Named: agents[:min(len(agents), agentsPerGroup)]}
	if v.may(wire.KindModule, "state.apply", nil) {
		for length := 0; shown.Targeted < len(agents) && length < longestTarget; shown.Targeted++ {
			length += len(agents[shown.Targeted]) + len("%2C")
		}
		shown.Target = strings.Join(agents[:shown.Targeted], ",")
	}
	return shown
}

type stateChange struct {
	store.StateChange
	Fields []field
}

// agentDrift is the part of an agent's page that tells of its states.
type agentDrift struct {
	store.Standing
	// Findings has the first of Wrong.
	Findings []drift.Finding
	History  []stateChange
}

// driftOf returns nil if the user may not read it.
func (v *visit) driftOf(agent *roster.Agent) (*agentDrift, error) {
	standings, err := v.reader.Standings(v.ctx, []*roster.Agent{agent})
	if len(standings) == 0 || err != nil {
		return nil, err
	}
	findings, err := v.reader.Findings(v.ctx, standings[0])
	if err != nil {
		return nil, err
	}
	shown := &agentDrift{Standing: standings[0], Findings: findings[:min(len(findings), pageSize)]}
	changes, err := v.reader.StateChanges(v.ctx, agent.Agent, v.param("name"), changesPerAgent)
	room := newBudget()
	for _, change := range changes {
		shown.History = append(shown.History, stateChange{change, room.changes(change.Changes)})
	}
	return shown, err
}
