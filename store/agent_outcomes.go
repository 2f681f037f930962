package store

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// NotRun is the outcome for an agent whose turn in a job never came. An agent's other outcomes are a job's statuses.
const NotRun = "not run"

// unsuccessfulTask has the words of the indexes tasks_unsuccessful and tasks_unsuccessful_by_agent.
const unsuccessfulTask = `t.ended_at IS NOT NULL AND NOT (t.status = 'returned' AND t.success)`

// taskHad returns the condition that the task t, of the job j, had an outcome. Any task has "".
func taskHad(outcome string) string {
	const notRun = `(t.status = 'skipped' AND t.claimed_at IS NULL)`
	return cmp.Or(map[string]string{
		"":           `true`,
		JobRunning:   `j.ended_at IS NULL AND t.ended_at IS NULL`,
		JobSucceeded: `t.status = 'returned' AND t.success`,
		JobFailed:    unsuccessfulTask + ` AND t.status <> 'cancelled' AND NOT ` + notRun,
		JobCancelled: unsuccessfulTask + ` AND t.status = 'cancelled'`,
		NotRun:       unsuccessfulTask + ` AND ` + notRun,
	}[outcome], `false`)
}

// taskOfAgents returns the condition that the task t is one of the agents', which are in the database's order. Only
// their range goes to the index, where each of thousands would be looked up for every job.
func taskOfAgents(where *conditions, agents []string) string {
	return fmt.Sprintf(`t.agent BETWEEN %s AND %s AND (t.agent IN (SELECT unnest(%s::text[]))) IS TRUE`,
		where.bind(agents[0]), where.bind(agents[len(agents)-1]), where.bind(agents))
}

// AgentOutcome is how one agent's part of a listed job went.
type AgentOutcome struct {
	// Listed is the listed job, and JID the one that has the task. They differ for a run's step.
	Listed, JID    string
	Agent, Outcome string
}

// AgentOutcomes returns the agents that a list names beside its jobs: those that the search is for, or else those that
// failed, also in a run's steps. Each job has up to limit of each outcome, the worst first.
func (q Queries) AgentOutcomes(
	ctx context.Context, jids []string, search JobSearch, limit int,
) ([]AgentOutcome, error) {
	var where conditions
	outcomes, whose := []string{JobFailed}, `NOT t.`+isBuiltIn
	jobs := `SELECT j.jid UNION ALL
		SELECT jid FROM jobs
		WHERE j.status = 'failed' AND parent_jid = j.jid AND step IS NOT NULL AND status = 'failed'`
	if search.Agent != "" {
		agents, err := q.namesLike(ctx, agentNames, search.Agent)
		if err != nil || len(agents) == 0 {
			return nil, err
		}
		outcomes, whose, jobs = []string{search.Status}, taskOfAgents(&where, agents), `SELECT j.jid`
		if search.Status == "" {
			outcomes = []string{JobFailed, JobRunning, JobCancelled, NotRun, JobSucceeded}
		}
	}
	var parts []string
	for place, outcome := range outcomes {
		parts = append(parts, fmt.Sprintf(`(
			SELECT %d AS place, own.jid, t.agent, %s::text AS outcome FROM (%s) own, LATERAL (
				SELECT t.agent FROM tasks t WHERE t.jid = own.jid AND %s AND %s ORDER BY t.agent LIMIT %d) t
			LIMIT %[6]d)`, place, where.bind(outcome), jobs, taskHad(outcome), whose, limit))
	}
	sql := fmt.Sprintf(`
		SELECT j.jid, o.jid, o.agent, o.outcome FROM jobs j, LATERAL (%s) o WHERE j.jid = ANY (%s)
		ORDER BY o.place, o.agent`, strings.Join(parts, ` UNION ALL `), where.bind(jids))
	return many(ctx, q.db, pgx.RowToStructByPos[AgentOutcome], sql, where.args...)
}
