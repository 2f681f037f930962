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

// Horizon looks back by keep, and further for as long as an older run is under way, which may need any later event.
func (q Queries) Horizon(ctx context.Context, keep time.Duration) (Horizon, error) {
	return one(ctx, q.db, pgx.RowToStructByPos[Horizon], `
		SELECT least(now() - $1::interval, min(r.created_at)), least(min(r.began_seq), (SELECT coalesce(max(seq), 0) - 1 FROM events))
		FROM jobs j JOIN runs r USING (jid) WHERE j.ended_at IS NULL`, keep)
}

// PruneJobs removes up to limit finished jobs, each with its tasks and plan, and returns how many. A step's job stays
// for as long as its run does.
func (q Queries) PruneJobs(ctx context.Context, horizon Horizon, limit int) (int, error) {
	return one(ctx, q.db, pgx.RowTo[int], `
		WITH old AS (
			SELECT ARRAY(
				SELECT jid FROM jobs j
				WHERE jid < $1 AND ended_at < $2 AND (step IS NULL OR NOT EXISTS (SELECT FROM jobs run WHERE run.jid = j.parent_jid))
				ORDER BY jid LIMIT $3) AS jids),
		tasks AS (DELETE FROM tasks WHERE jid = ANY ((SELECT jids FROM old)::text[])),
		runs AS (DELETE FROM runs WHERE jid = ANY ((SELECT jids FROM old)::text[])),
		steps AS (DELETE FROM run_steps WHERE jid = ANY ((SELECT jids FROM old)::text[])),
		removed AS (DELETE FROM jobs WHERE jid = ANY ((SELECT jids FROM old)::text[]) RETURNING 1)
		SELECT count(*) FROM removed`, wire.JIDAt(horizon.Before), horizon.Before, limit)
}

// PruneEvents removes up to limit of the oldest events with their reactions, and returns how many. It stops at the
// first that is too young or has a reaction pending, so what remains is always an unbroken stream.
func (q Queries) PruneEvents(ctx context.Context, horizon Horizon, limit int) (int, error) {
	return one(ctx, q.db, pgx.RowTo[int], `
		WITH oldest AS (SELECT seq, id, happened_at FROM events WHERE seq <= $1 ORDER BY seq LIMIT $3),
		kept AS (
			SELECT min(seq) AS seq FROM oldest o
			WHERE happened_at >= $2 OR EXISTS (SELECT FROM reactions WHERE event_id = o.id AND settled_at IS NULL)),
		removed AS (
			DELETE FROM events WHERE seq = ANY (ARRAY(SELECT o.seq FROM oldest o, kept WHERE kept.seq IS NULL OR o.seq < kept.seq))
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
