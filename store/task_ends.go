package store

import (
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/brine-sh/brine/internal/wire"
)

// Each method here ends tasks and returns them. The caller must pass them to dispatch in the same
// transaction, which brings their jobs up to date.

// TaskResult is a result, and the agent that sent it.
type TaskResult struct {
	Agent string
	wire.Result
	// Age is how long ago a job of the agent's own ended.
	Age time.Duration
}

// StoreResults ends running tasks with their results. A result for a task that was claimed and has since been given
// up on is recorded, but changes no status, and is not returned. Any other is a repeat or a forgery, and is dropped.
//
// It also does CountEnded's work and returns those jobs, and reads ahead for their runs, all in one round trip.
func (t *Tx) StoreResults(ctx context.Context, results []TaskResult) (ended []Task, jobs []Job, err error) {
	if len(results) == 0 {
		return nil, nil, nil
	}
	type sender struct {
		task  int64
		agent string
	}
	results = firstOfEach(results, func(r TaskResult) sender { return sender{r.Task, r.Agent} })
	t.keepResultsMasked(results)
	for _, round := range updates(results, func(r TaskResult) int64 { return r.Task }) {
		if err := t.queueResults(round, &ended); err != nil {
			return nil, nil, err
		}
	}
	ids := column(results, func(r TaskResult) int64 { return r.Task })
	t.readAheadForRuns(ids)
	jobs, err = many(ctx, t.db, scanJob, `SELECT `+jobColumns+` FROM jobs j WHERE jid = ANY (`+jobsOfTasks+`)`, ids)
	counted := make(map[string]bool, len(jobs))
	for _, task := range ended {
		counted[task.JID] = true
	}
	jobs = slices.DeleteFunc(jobs, func(job Job) bool { return !counted[job.JID] })
	t.wakeFollowers(jobs)
	return ended, jobs, err
}

// jobsOfTasks is the jids of the tasks whose ids are the first parameter.
const jobsOfTasks = `ARRAY(SELECT DISTINCT jid FROM tasks WHERE id = ANY ($1::bigint[]))`

// queueResults adds the tasks that it ends to a list, once the transaction's statements are sent.
func (t *Tx) queueResults(results []TaskResult, all *[]Task) error {
	var values encoder
	returns := column(results, func(r TaskResult) storedResult { return values.encodeResult(r.Return.V) })
	if values.err != nil {
		return values.err
	}
	t.queue(`
		WITH stored AS (
			UPDATE tasks t SET ended_at = coalesce(t.ended_at, now()),
			                   (status, result, retcode, success, outputter, truncated, packed, packed_from, retcodes) = (
				SELECT CASE WHEN t.status <> 'running' THEN t.status WHEN ($8::bool[])[i] THEN 'interrupted' ELSE 'returned' END,
				       ($3::text[])[i], ($4::int[])[i], ($5::bool[])[i], ($6::text[])[i], ($7::bool[])[i],
				       ($9::bytea[])[i], ($10::int[])[i], nullif(($11::text[])[i], '{}')::int[]
				FROM array_position($1::bigint[], t.id) i)
			WHERE id = ANY ($1) AND agent = ($2::text[])[array_position($1, id)] AND claimed_at IS NOT NULL AND result IS NULL
			RETURNING t.*),
		ended AS NOT MATERIALIZED (
			SELECT *, status = 'returned' AND success AS succeeded, false AS cancelled, false AS not_run
			FROM stored WHERE status IN ('returned', 'interrupted') AND ended_at = now()),
		counted AS (`+countEnded+`)
		SELECT `+withoutResult+` FROM ended t ORDER BY id`,
		column(results, func(r TaskResult) int64 { return r.Task }),
		column(results, func(r TaskResult) string { return r.Agent }),
		column(returns, func(r storedResult) string { return r.plain }),
		column(results, func(r TaskResult) int { return asInt32(r.Retcode) }),
		column(results, func(r TaskResult) bool { return r.Success && r.Retcode == 0 && !r.Interrupted }),
		column(results, func(r TaskResult) string { return CleanText(r.Outputter) }),
		column(results, func(r TaskResult) bool { return r.Truncated }),
		column(results, func(r TaskResult) bool { return r.Interrupted }),
		column(returns, func(r storedResult) []byte { return r.packed }),
		column(returns, func(r storedResult) *int { return r.size }),
		column(results, func(r TaskResult) string {
			return arrayLiteral(column(r.Retcodes, func(retcode int) string { return strconv.Itoa(asInt32(retcode)) }))
		}),
	).Query(func(rows pgx.Rows) error {
		ended, err := pgx.CollectRows(rows, scanTask)
		attachReturns(ended, results)
		*all = append(*all, ended...)
		return err
	})
	return nil
}

func asInt32(number int) int { return max(min(number, math.MaxInt32), math.MinInt32) }

// attachReturns spares reading back what was just written.
func attachReturns(ended []Task, results []TaskResult) {
	returns := make(map[int64]any, len(results))
	for _, result := range results {
		returns[result.Task] = result.Return.V
	}
	for i, task := range ended {
		ended[i].Return = returns[task.ID]
	}
}

func (t *Tx) endTasks(ctx context.Context, status, where string, args ...any) ([]Task, error) {
	return many(ctx, t.db, scanTask,
		`UPDATE tasks t SET status = '`+status+`', ended_at = now() WHERE `+where+` RETURNING `+withoutResult, args...)
}

// What makes a task t overdue. $1 is the silence that an agent is allowed.
const (
	isExpired = `status = 'queued' AND deadline <= now() AND ` + outageDiscounted
	isLost    = `status = 'running' AND NOT ` + belongsToRun + ` AND claimed_at < now() - $1::interval AND NOT EXISTS (
		SELECT FROM presence p WHERE p.agent = t.agent AND (p.online OR p.since + p.silent_for >= now() - $1::interval))
		AND ` + outageDiscounted
	isLateClaim = `status = 'running' AND (
		SELECT t.session = ANY (p.replaced) AND t.claimed_at < p.replaced_at + interval '10 minutes'
		FROM presence p WHERE p.agent = t.agent) AND NOT ` + belongsToRun
)

// ReviewOpenTasks lists the agents that have a task to claim now, and tells whether ExpireTasks, LoseTasks or
// InterruptLateClaims would end any. It takes one round trip, and next to no work if no task is open.
func (s *Store) ReviewOpenTasks(
	ctx context.Context, silence time.Duration,
) (waiting []string, overdue bool, err error) {
	err = s.readByKeys(ctx, func(batch *pgx.Batch) {
		batch.Queue(`
			SELECT ARRAY(SELECT DISTINCT agent FROM tasks
			             WHERE status = 'queued' AND released_at <= now() AND deadline > now()),
			       EXISTS (SELECT FROM tasks t WHERE `+isExpired+`) OR EXISTS (SELECT FROM tasks t WHERE `+isLost+`)
			       OR EXISTS (SELECT FROM tasks t WHERE `+isLateClaim+`)
			FROM (SELECT FROM tasks WHERE status IN ('queued', 'running') ORDER BY agent LIMIT 1) any_open`,
			silence).Query(func(rows pgx.Rows) error {
			_, err := pgx.ForEachRow(rows, []any{&waiting, &overdue}, func() error { return nil })
			return err
		})
	})
	return waiting, overdue, err
}

// ExpireTasks ends the tasks that were not claimed by their deadline.
func (t *Tx) ExpireTasks(ctx context.Context) ([]Task, error) {
	return t.endTasks(ctx, TaskExpired, isExpired)
}

// LoseTasks ends the running tasks of agents that have been silent for too long.
func (t *Tx) LoseTasks(ctx context.Context, silence time.Duration) ([]Task, error) {
	return t.endTasks(ctx, TaskLost, isLost, silence)
}

// InterruptTasks ends what agents' earlier sessions claimed and they no longer hold. The rest becomes the new
// session's.
func (t *Tx) InterruptTasks(ctx context.Context, greetings []Greeting) ([]Task, error) {
	for _, each := range greetings {
		if len(each.Holding) > 0 {
			t.queue(`UPDATE tasks SET session = $2 WHERE agent = $1 AND status = 'running' AND id = ANY ($3)`,
				each.Agent, each.Session, each.Holding)
		}
	}
	return t.endTasks(ctx, TaskInterrupted,
		`agent = ANY ($1) AND status = 'running' AND session <> ($2::text[])[array_position($1, agent)]`,
		column(greetings, func(g Greeting) string { return g.Agent }), column(greetings,
			func(g Greeting) string { return g.Session }))
}

// InterruptLateClaims ends the tasks that were granted to a session after it had been replaced, as by a server that
// was paused with the claim in hand. Nobody runs them. A session that claims long after is alive: a machine has been
// put back to a snapshot.
func (t *Tx) InterruptLateClaims(ctx context.Context) ([]Task, error) {
	return t.endTasks(ctx, TaskInterrupted, isLateClaim)
}

// SkipHeldTasks ends the tasks of a job's batches that never began.
func (t *Tx) SkipHeldTasks(ctx context.Context, jid string) ([]Task, error) {
	return t.endTasks(ctx, TaskSkipped, `jid = $1 AND status = 'held'`, jid)
}

// SkipTasksOf ends the tasks that agents have yet to claim.
func (t *Tx) SkipTasksOf(ctx context.Context, agents []string) ([]Task, error) {
	return t.endTasks(ctx, TaskSkipped, `agent = ANY ($1) AND (status = 'queued' OR status = 'held')`, agents)
}

// CancelTasks ends a job's open tasks in someone's name, and wakes the agents that must kill theirs.
func (t *Tx) CancelTasks(ctx context.Context, jid, by string) ([]Task, error) {
	cancelled, err := t.endTasks(ctx, TaskCancelled, `jid = $1 AND ended_at IS NULL`, jid)
	if err != nil || len(cancelled) == 0 {
		return nil, err
	}
	t.queue(`UPDATE jobs SET cancelled_by = nullif($2, '') WHERE jid = $1`, jid, CleanText(by))
	busy, err := many(ctx, t.db, pgx.RowTo[string],
		`SELECT agent FROM tasks WHERE jid = $1 AND status = 'cancelled' AND claimed_at IS NOT NULL`, jid)
	t.Wake(column(busy, AgentTopic)...)
	return cancelled, err
}
