package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// The ways in which an agent can stand against its highstate. The middle three are also those of a state.
const (
	DriftRight   = "right"
	DriftDrifted = "drifted"
	DriftPending = "pending"
	DriftFailed  = "failed"
	DriftUnseen  = "unseen"
)

// driftStatus is that of the row d, which may be absent, and of its presence p. An agent is taken to be right for two
// days, so that a daily highstate may be late, but not once it has gone down.
const driftStatus = `CASE WHEN d.status <> 'right' THEN d.status
	WHEN d.checked_at > now() - interval '48 hours' AND (p.online OR p.since < d.checked_at) IS NOT FALSE THEN d.status
	ELSE 'unseen' END`

// Standing is how an agent stands, in brief.
type Standing struct {
	Agent, Status string
	// Pattern is shared by agents on which the same states are wrong in the same way, and Wrong counts those.
	Pattern   string
	Wrong     int
	CheckedAt *time.Time
}

// DriftRecord is all that is kept of how an agent stands.
type DriftRecord struct {
	Standing
	Drifted             bool
	HeardAt, SurveyedAt time.Time
	// SaveDrift leaves either of these as it is if it is nil.
	Findings *string
	Marks    []byte
	// Now is the time of the transaction that read it.
	Now time.Time
}

// StateRun is a run whose result is about to be stored.
type StateRun struct {
	Task                       int64
	Agent, JID, Function, User string
	// Event began its chain, if one did.
	Event    string
	Revision gitRevision
	// NotBefore is the earliest that it can have ended.
	NotBefore time.Time
}

const revisionOfJob = `SELECT refs FROM git_pins JOIN git_revisions r ON r.id = revision WHERE job = `

// LockDriftOfResults is LockDrift for the agents of results, which also returns those of their tasks that have no
// result yet. It must come before StoreResults.
func (t *Tx) LockDriftOfResults(ctx context.Context, results []TaskResult) (runs []StateRun, _ []DriftRecord, _ error) {
	agents := column(results, func(r TaskResult) string { return r.Agent })
	t.lockAgents(agents)
	t.queue(`
		SELECT t.id, t.agent, j.jid, j.function, j.username,
		       coalesce(j.cause_event::text, (SELECT id::text FROM events WHERE id = j.chain AND origin <> 'job'), ''),
		       (`+revisionOfJob+`j.jid), t.claimed_at
		FROM tasks t, LATERAL (SELECT * FROM jobs WHERE jid = t.jid LIMIT 1) j
		WHERE t.id = ANY ($1) AND t.claimed_at IS NOT NULL AND t.result IS NULL`,
		column(results, func(r TaskResult) int64 { return r.Task }),
	).Query(collect(&runs, pgx.RowToStructByPos[StateRun]))
	records, err := t.driftRecords(ctx, agents, true)
	return runs, records, err
}

// LockDrift returns a record for each of the agents that is accepted. Until the commit nothing else can change those
// records, or delete the agents. Marks are large, and are read only if asked for.
func (t *Tx) LockDrift(ctx context.Context, agents []string, withMarks bool) ([]DriftRecord, error) {
	t.lockAgents(agents)
	return t.driftRecords(ctx, agents, withMarks)
}

func (t *Tx) lockAgents(agents []string) {
	t.queue(`SELECT FROM agents WHERE id = ANY ($1) ORDER BY id FOR NO KEY UPDATE`, agents)
}

func (t *Tx) driftRecords(ctx context.Context, agents []string, withMarks bool) ([]DriftRecord, error) {
	return many(ctx, t.db, pgx.RowToStructByPos[DriftRecord], `
		SELECT a.id, coalesce(status, ''), coalesce(pattern, ''), coalesce(wrong, 0), checked_at,
		       coalesce(drifted, false), coalesce(heard_at, 'epoch'), coalesce(surveyed_at, 'epoch'), findings,
		       CASE WHEN $2 THEN marks END, now()
		FROM agents a LEFT JOIN drift d ON d.agent = a.id WHERE a.id = ANY ($1) AND key_state = 'accepted'`,
		agents, withMarks)
}

// RevisionOfJob returns the commits that a job has read, or nil.
func (q Queries) RevisionOfJob(ctx context.Context, jid string) (gitRevision, error) {
	return one(ctx, q.db, pgx.RowTo[gitRevision], `SELECT (`+revisionOfJob+`$1)`, jid)
}

// SaveDrift stores the record of an agent that LockDrift has locked.
func (t *Tx) SaveDrift(r DriftRecord) {
	t.queue(`
		INSERT INTO drift AS d VALUES ($1, $2, $3, $4, $5, $6, $7, $8, coalesce($9::text, 'null'), coalesce($10::bytea, ''))
		ON CONFLICT (agent) DO UPDATE SET status = $2, drifted = $3, pattern = $4, wrong = $5, checked_at = $6,
			heard_at = $7, surveyed_at = $8, findings = coalesce($9, d.findings), marks = coalesce($10, d.marks)`,
		r.Agent, r.Status, r.Drifted, r.Pattern, r.Wrong, r.CheckedAt, r.HeardAt, r.SurveyedAt, r.Findings, r.Marks)
}

// Standings returns one for each of the agents, in their order.
func (q Queries) Standings(ctx context.Context, agents []string) ([]Standing, error) {
	found, err := many(ctx, q.db, func(row pgx.CollectableRow) (s Standing, err error) {
		err = row.Scan(&s.Agent, &s.Status, &s.Pattern, &s.Wrong, &s.CheckedAt)
		return s, err
	}, `
		SELECT agent, `+driftStatus+`, pattern, wrong, checked_at
		FROM drift d LEFT JOIN presence p USING (agent) WHERE agent = ANY ($1)`, agents)
	byAgent := make(map[string]Standing, len(found))
	for _, standing := range found {
		byAgent[standing.Agent] = standing
	}
	return column(agents, func(agent string) Standing {
		if standing, known := byAgent[agent]; known {
			return standing
		}
		return Standing{Agent: agent, Status: DriftUnseen}
	}), err
}

// AgentFindings is an agent's states that are not right, as JSON.
type AgentFindings struct{ Agent, Findings string }

// Findings leaves out the agents that have none.
func (q Queries) Findings(ctx context.Context, agents []string) ([]AgentFindings, error) {
	return many(ctx, q.db, pgx.RowToStructByPos[AgentFindings],
		`SELECT agent, findings FROM drift WHERE agent = ANY ($1) AND wrong > 0 ORDER BY agent`, agents)
}

// DriftedAgents lists those on which any state has drifted.
func (q Queries) DriftedAgents(ctx context.Context) ([]string, error) {
	return many(ctx, q.db, pgx.RowTo[string], `SELECT agent FROM drift WHERE drifted`)
}

// DriftCounts counts the accepted agents by status.
func (q Queries) DriftCounts(ctx context.Context) (map[string]int, error) {
	return one(ctx, q.db, pgx.RowTo[map[string]int], `
		SELECT coalesce(jsonb_object_agg(status, count), '{}') FROM (
			SELECT `+driftStatus+` AS status, count(*)
			FROM agents a LEFT JOIN drift d ON d.agent = a.id LEFT JOIN presence p ON p.agent = a.id
			WHERE a.key_state = 'accepted' GROUP BY 1) counts`)
}
