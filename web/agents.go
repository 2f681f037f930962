package web

import (
	"cmp"
	"slices"

	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// Compound reads a plain glob too, so it is the one kind that most people need.
const usualTargetType = "compound"

type agentRow struct {
	ID, Status string
	Presence   store.Presence
	// Grains is nil if they are unknown, or not the user's to read.
	Grains *value.Dict
	// LastState is nil if there has been no state run that the user may read.
	LastState *lastState
	// Standing is how it stands against its highstate, or "" if the user may not read that.
	Standing string
}

type lastState struct {
	store.Task
	Outcome string
	Dry     bool
}

// Grain returns a grain as short text.
func (a agentRow) Grain(name string) string {
	if a.Grains.Get(name) == nil {
		return ""
	}
	return value.Shorten(value.Str(a.Grains.Get(name)), 80)
}

// Tags returns the EC2 tags, which only the server can set.
func (a agentRow) Tags() []field {
	return (&budget{left: bytesPerText}).fields(a.Grains.GetDict("aws").GetDict("tags"))
}

type agentsPage struct {
	Agents        []agentRow
	Up, Down      int
	Types         []string
	Type          string
	Problem, More string
	// Reached tells that the user may call something on every agent that the target matches.
	Reached bool
}

func (v *visit) agents() error {
	shown := agentsPage{Types: target.Kinds(), Type: cmp.Or(v.param("type"), usualTargetType)}
	result := page{Template: "agents", Title: "Agents", Section: "agents", Refresh: slowRefresh, Data: &shown}
	matches, err := v.Roster.Resolve(v.ctx, v.agentQuery(shown.Type))
	if err != nil {
		told := v.explain(err)
		shown.Problem, result.Status, result.Refresh = told.Message, told.Status, 0
		return v.show(result)
	}
	presences, err := v.reader.Presences(v.ctx)
	if err != nil {
		return err
	}
	byStatus := map[string][]*roster.Agent{}
	own := v.reader.Agents(v.ctx, matches.Agents)
	shown.Reached = len(own) > 0 && len(own) == len(matches.Agents)
	for _, agent := range v.searchAgents(own) {
		status := statusOfAgent(presences[agent.Agent])
		byStatus[status] = append(byStatus[status], agent)
	}
	shown.Up, shown.Down = len(byStatus["up"]), len(byStatus["down"])
	listed := slices.Concat(byStatus["down"], byStatus["up"])
	if status := v.param("status"); status != "" {
		listed = byStatus[status]
	}
	listed, shown.More = pageOf(v, listed, pageSize)
	if shown.Agents, err = v.agentRows(listed, presences); err != nil {
		return err
	}
	return v.show(result)
}

func (v *visit) agentQuery(kind string) roster.Query {
	if v.param("target") == "" {
		return roster.Query{Target: "*", Type: target.Glob}
	}
	return roster.Query{Target: v.param("target"), Type: kind}
}

func (v *visit) searchAgents(agents []*roster.Agent) []*roster.Agent {
	return glob.Search(v.param("id"), agents, func(agent *roster.Agent) string { return agent.Agent })
}

func statusOfAgent(presence store.Presence) string {
	if presence.Online {
		return "up"
	}
	return "down"
}

func (v *visit) agentRows(agents []*roster.Agent, presences map[string]store.Presence) ([]agentRow, error) {
	lastStates, err := v.lastStates(roster.Matches{Agents: agents}.IDs())
	if err != nil {
		return nil, err
	}
	standings, err := v.reader.Standings(v.ctx, agents)
	standingOf := map[string]string{}
	for _, each := range standings {
		standingOf[each.Agent] = each.Status
	}
	rows := make([]agentRow, len(agents))
	for i, agent := range agents {
		presence := presences[agent.Agent]
		rows[i] = agentRow{
			ID: agent.Agent, Status: statusOfAgent(presence), Presence: presence, LastState: lastStates[agent.Agent],
			Standing: standingOf[agent.Agent],
		}
		if v.may(wire.KindModule, "grains.items", nil, v.Roster.Subject(v.ctx, agent)) {
			rows[i].Grains = agent.Grains()
		}
	}
	return rows, err
}

func (v *visit) lastStates(agents []string) (map[string]*lastState, error) {
	var functions []string
	for _, function := range v.Dispatcher.BuiltIns[wire.KindModule].All() {
		if function.AppliesStates {
			functions = append(append(functions, function.Name), function.Aliases...)
		}
	}
	found, err := v.reader.LastTasksOf(v.ctx, agents, functions)
	byAgent := map[string]*lastState{}
	for _, last := range found {
		task := last.Task
		byAgent[task.Agent] = &lastState{task, statusOfTask(task.Status, task.Succeeded()), isDryRun(last.Job)}
	}
	return byAgent, err
}
