package store

import (
	"context"
	"time"

	"github.com/brine-sh/brine/internal/wire"
	"github.com/jackc/pgx/v5"
)

// Horizon is what retention may remove: all that ended before a time, and events only up to a cursor.
type Horizon struct {
	Before time.Time
	UpTo   int64
}

// Horizon looks back by keep. The last event always stays, since it holds the cursor.
func (q Queries) Horizon(ctx context.Context, keep time.Duration) (Horizon, error) {
	return one(ctx, q.db, pgx.RowToStructByPos[Horizon],
		`SELECT now() - $1::interval, coalesce(max(seq), 0) - 1 FROM events`, keep)
}

// openRuns is the runs under way. Each keeps its own chain whole, and the events that its waits may count.
const openRuns = `open_runs AS MATERIALIZED (
	SELECT j.chain, r.began_seq, r.kept_tags FROM jobs j JOIN runs r USING (jid) WHERE j.ended_at IS NULL)`

// PruneJobs removes up to limit finished jobs, each with its tasks, output and plan, and returns how many. A step's job
// stays for as long as its run does, and any job for as long as an event needs one of its results.
func (q Queries) PruneJobs(ctx context.Context, horizon Horizon, limit int) (int, error) {
	return one(ctx, q.db, pgx.RowTo[int], `
		WITH `+openRuns+`,
		old AS (
			SELECT ARRAY(
				SELECT jid FROM jobs j
				WHERE jid < $1 AND ended_at < $2
				      AND (step IS NULL OR NOT EXISTS (SELECT FROM jobs run WHERE run.jid = j.parent_jid))
				      AND chain NOT IN (SELECT chain FROM open_runs)
				      AND NOT EXISTS (SELECT FROM events WHERE cause_jid = j.jid AND result_task IS NOT NULL)
				ORDER BY jid LIMIT $3) AS jids),
		tasks AS (DELETE FROM tasks WHERE jid = ANY ((SELECT jids FROM old)::text[])),
		runs AS (DELETE FROM runs WHERE jid = ANY ((SELECT jids FROM old)::text[])),
		steps AS (DELETE FROM run_steps WHERE jid = ANY ((SELECT jids FROM old)::text[])),
		pauses AS (DELETE FROM run_pauses WHERE jid = ANY ((SELECT jids FROM old)::text[])),
		output AS (DELETE FROM output WHERE jid = ANY ((SELECT jids FROM old)::text[])),
		progress AS (DELETE FROM progress WHERE jid = ANY ((SELECT jids FROM old)::text[])),
		removed AS (DELETE FROM jobs WHERE jid = ANY ((SELECT jids FROM old)::text[]) RETURNING 1)
		SELECT count(*) FROM removed`, wire.JIDAt(horizon.Before), horizon.Before, limit)
}

// PruneEvents removes up to limit of the oldest events with their reactions, and returns how many. It passes over
// those that a run under way keeps, and stops at the first that is too young or has a reaction pending.
func (q Queries) PruneEvents(ctx context.Context, horizon Horizon, limit int) (int, error) {
	return one(ctx, q.db, pgx.RowTo[int], `
		WITH `+openRuns+`,
		awaited AS MATERIALIZED (SELECT pattern, min(began_seq) AS after
			FROM open_runs, unnest(kept_tags) pattern GROUP BY pattern),
		oldest AS (
			SELECT seq, id, happened_at FROM events e
			WHERE seq <= $1 AND (happened_at >= $2 OR chain NOT IN (SELECT chain FROM open_runs)
			                     AND NOT EXISTS (SELECT FROM awaited WHERE e.seq > after AND e.tag LIKE pattern))
			ORDER BY seq LIMIT $3),
		kept AS (
			SELECT min(seq) AS seq FROM oldest o
			WHERE happened_at >= $2 OR EXISTS (SELECT FROM reactions WHERE event_id = o.id AND settled_at IS NULL)),
		removed AS (
			DELETE FROM events WHERE seq = ANY (ARRAY(SELECT o.seq FROM oldest o, kept
				WHERE kept.seq IS NULL OR o.seq < kept.seq))
			RETURNING seq, id),
		reactions AS (DELETE FROM reactions WHERE event_id = ANY (ARRAY(SELECT id FROM removed))),
		counts AS (DELETE FROM chain_counts WHERE chain = ANY (ARRAY(SELECT id FROM removed))),
		noted AS (UPDATE pruned_events SET seq = greatest(seq, (SELECT max(seq) FROM removed)))
		SELECT count(*) FROM removed`, horizon.UpTo, horizon.Before, limit)
}

// LastPrunedSeq returns the cursor before which events may be missing.
func (q Queries) LastPrunedSeq(ctx context.Context) (int64, error) {
	return one(ctx, q.db, pgx.RowTo[int64], `SELECT seq FROM pruned_events`)
}
