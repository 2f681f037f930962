package store

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// The statuses of a task. One whose batch has yet to be released reads as queued.
const (
	TaskQueued      = "queued"
	TaskRunning     = "running"
	TaskReturned    = "returned"
	TaskExpired     = "expired"
	TaskInterrupted = "interrupted"
	TaskLost        = "lost"
	TaskCancelled   = "cancelled"
	TaskSkipped     = "skipped"
)

// Task is one agent's part of a job.
type Task struct {
	ID  int64
	JID string
	// Agent is the name to show. For a server's built-in agent it is the server's id.
	Agent  string
	Status string
	// HasResult is also true of a lost or cancelled task whose result came late.
	HasResult bool
	Return    any
	// Size is that of the stored result, in bytes.
	Size    int64
	Retcode int
	// Retcodes is nil unless its job has several functions.
	Retcodes  []int
	Success   bool
	Outputter string
	Truncated bool
	ClaimedAt *time.Time
	EndedAt   *time.Time
}

// Ended tells whether the task has its final status.
func (t Task) Ended() bool { return t.EndedAt != nil }

// Succeeded tells whether the task returned in time, with success.
func (t Task) Succeeded() bool { return t.Status == TaskReturned && t.Success }

// NotRun tells whether the server ended the task before its agent took it, which is no failure of that agent's.
func (t Task) NotRun() bool {
	return t.ClaimedAt == nil && (t.Status == TaskSkipped || t.Status == TaskCancelled)
}

// BuiltInAgent names the agent of one server. No real agent can take the name, because ids hold no slash.
func BuiltInAgent(serverName, node string) string { return serverName + "/" + node }

// IsBuiltInAgent tells a server's own agent from a real one.
func IsBuiltInAgent(agent string) bool { return strings.Contains(agent, "/") }

// These tell the kind of a row's agent in SQL, by its name.
const (
	isBuiltIn    = `agent LIKE '%/%'`
	belongsToRun = `agent LIKE '%/` + runNode + `'`
)

func shownName(agent string) string {
	name, _, _ := strings.Cut(agent, "/")
	return name
}

// taskColumns takes an expression that is t.result where the result is wanted, and otherwise NULL.
func taskColumns(result string) string {
	return `t.id, t.jid, t.agent, CASE t.status WHEN 'held' THEN 'queued' ELSE t.status END, t.result IS NOT NULL,
		nullif(` + result + `, ''), CASE WHEN ` + result + ` IS NOT NULL THEN t.packed END,
		t.retcode, t.retcodes, t.success, t.outputter, t.truncated, t.claimed_at, t.ended_at, ` + resultSize
}

var (
	withResult    = taskColumns(`t.result`)
	withoutResult = taskColumns(`NULL::text`)
)

func scanTask(row pgx.CollectableRow) (t Task, err error) {
	err = row.Scan(&t.ID, &t.JID, &t.Agent, &t.Status, &t.HasResult, decoded(&t.Return),
		unpacked(func(result any) { t.Return = result }), &t.Retcode, &t.Retcodes, &t.Success, &t.Outputter,
		&t.Truncated, &t.ClaimedAt, &t.EndedAt, &t.Size)
	t.Agent = shownName(t.Agent)
	return t, err
}

// Tasks returns a job's tasks with their results, in the order of their agents' ids.
func (q Queries) Tasks(ctx context.Context, jid string) ([]Task, error) {
	return many(ctx, q.db, scanTask, `SELECT `+withResult+` FROM tasks t WHERE jid = $1 ORDER BY id`, CleanText(jid))
}

// TaskOf returns one agent's task of a job, with its result.
func (q Queries) TaskOf(ctx context.Context, jid, agent string) (Task, error) {
	return one(ctx, q.db, scanTask, `SELECT `+withResult+` FROM tasks t WHERE jid = $1 AND agent = $2`, CleanText(jid),
		CleanText(agent))
}

// TaskStatuses returns the tasks of several jobs, without their Return.
func (q Queries) TaskStatuses(ctx context.Context, jids ...string) ([]Task, error) {
	return many(ctx, q.db, scanTask, `SELECT `+withoutResult+` FROM tasks t WHERE jid = ANY ($1) ORDER BY id`, jids)
}

// TasksByID returns tasks with their results, in the order in which they ended.
func (q Queries) TasksByID(ctx context.Context, ids []int64) ([]Task, error) {
	return many(ctx, q.db, scanTask, `SELECT `+withResult+` FROM tasks t WHERE id = ANY ($1) ORDER BY ended_at, id`, ids)
}

func (t *Tx) insertTasks(jobs []NewJob) {
	var jids, agents []string
	var ttls []*time.Duration
	for _, job := range jobs {
		for place, agent := range job.Agents {
			var ttl *time.Duration
			if job.Batch == 0 || place < job.Batch {
				ttl = &job.TTL
				t.Wake(AgentTopic(agent))
			}
			jids, agents, ttls = append(jids, job.JID), append(agents, agent), append(ttls, ttl)
		}
	}
	t.queue(`
		INSERT INTO tasks (jid, agent, status, released_at, deadline)
		SELECT jid, agent, CASE WHEN ttl IS NULL THEN 'held' ELSE 'queued' END, CASE WHEN ttl IS NOT NULL THEN now() END,
		       now() + ttl
		FROM unnest($1::text[], $2::text[], $3::interval[]) WITH ORDINALITY t (jid, agent, ttl, place)
		ORDER BY place`, jids, agents, ttls)
}

// ReleaseTasks fills the free places of a batched job, which CountEnded has locked. They open after its batch_wait.
func (t *Tx) ReleaseTasks(ctx context.Context, job Job) error {
	agents, err := many(ctx, t.db, pgx.RowTo[string], `
		UPDATE tasks SET status = 'queued', released_at = now() + $3::interval, deadline = now() + $3::interval + $4::interval
		WHERE ended_at IS NULL AND id = ANY (ARRAY(
			SELECT id FROM tasks WHERE jid = $1 AND status = 'held' ORDER BY id
			LIMIT greatest(0, (SELECT count(*) FROM tasks WHERE jid = $1 AND status = 'held') - $2)))
		RETURNING agent`, job.JID, job.Unfinished-job.Batch, job.BatchWait, job.TTL)
	t.Wake(column(agents, AgentTopic)...)
	return err
}

// ClaimAll marks a job's tasks as running, for work that has begun without being asked for.
func (t *Tx) ClaimAll(ctx context.Context, jid string) ([]int64, error) {
	return many(ctx, t.db, pgx.RowTo[int64],
		`UPDATE tasks SET status = 'running', claimed_at = now() WHERE jid = $1 RETURNING id`, jid)
}

// TaskClaim is one session's claim on one task.
type TaskClaim struct {
	Task           int64
	Agent, Session string
}

// ClaimTasks grants each task that is still within its deadline, by the database's clock, to one session. A session
// that asks again gets the same answer. The claims that hold are passed to granted once they are committed.
func (t *Tx) ClaimTasks(claims []TaskClaim, granted func(TaskClaim)) {
	claims = firstOfEach(claims, func(c TaskClaim) TaskClaim { return c })
	for _, round := range updates(claims, func(c TaskClaim) int64 { return c.Task }) {
		var given []TaskClaim
		t.queue(`
			UPDATE tasks SET status = 'running', session = ($3::text[])[array_position($1, id)],
				claimed_at = coalesce(claimed_at, now())
			WHERE id = ANY ($1::bigint[]) AND agent = ($2::text[])[array_position($1, id)] AND CASE status
				WHEN 'queued' THEN released_at <= now() AND deadline > now()
				WHEN 'running' THEN session = ($3::text[])[array_position($1, id)] END
			RETURNING id, agent, session`,
			column(round, func(c TaskClaim) int64 { return c.Task }),
			column(round, func(c TaskClaim) string { return c.Agent }),
			column(round, func(c TaskClaim) string { return c.Session }),
		).Query(collect(&given, pgx.RowToStructByPos[TaskClaim]))
		t.AfterCommit(func() {
			for _, claim := range given {
				granted(claim)
			}
		})
	}
}
