package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/brine-sh/brine/internal/wire"
)

// FailedReaction is the latest of the reactions that failed in one way, with its event, which has no Data. One
// with no SLS stands for the hooks of one tag that nothing took up.
type FailedReaction struct {
	SLS, Error string
	SettledAt  time.Time
	Times      int
	Event      Event
}

// FailedReactions returns each way in which a file has failed since a moment, and with bySender, for each sender. The
// files take turns, newest first, so that one with many errors hides no other.
func (q Queries) FailedReactions(
	ctx context.Context, since time.Time, bySender bool, limit int,
) ([]FailedReaction, error) {
	scan := func(row pgx.CollectableRow) (r FailedReaction, err error) {
		err = row.Scan(append([]any{&r.SLS, &r.Error, &r.SettledAt, &r.Times}, r.Event.fields()...)...)
		return r, err
	}
	return many(ctx, q.db, scan, `
		WITH of_files AS (
			SELECT max(seq) AS seq, count(*) AS times, row_number() OVER (PARTITION BY sls ORDER BY max(seq) DESC) AS turn
			FROM reactions WHERE `+reactionFailed+` AND settled_at >= $1
			GROUP BY sls, coalesce(nullif(suppressed_by, ''), left(error, 500)), CASE WHEN $2 THEN sender END
			ORDER BY turn, seq DESC LIMIT $3),
		of_hooks AS (
			SELECT max(seq) AS seq, count(*) AS times, row_number() OVER (ORDER BY max(seq) DESC) AS turn
			FROM events e WHERE `+untakenHook+` AND happened_at >= $1
			GROUP BY tag, CASE WHEN $2 THEN poster END ORDER BY turn LIMIT $3)
		SELECT f.sls, left(f.error, 500), f.settled_at, f.times, `+eventHeads+`
		FROM (SELECT event_id, sls, error, settled_at, times, turn FROM of_files JOIN reactions USING (seq)
		      UNION ALL SELECT id, '', $4, happened_at, times, turn FROM of_hooks JOIN events USING (seq)) f,
		     LATERAL (SELECT * FROM events WHERE id = f.event_id LIMIT 1) e
		ORDER BY f.turn, f.settled_at DESC LIMIT $3`, since, bySender, limit, NoRule)
}

// Recurrence is the latest of the jobs that failed in one way.
type Recurrence struct {
	JID   string
	Times int
}

// FailedJobs returns each call that has failed since a moment, once for each user and each set of first agents that
// it failed on. They take turns as FailedReactions do: by where they failed, and then by function.
func (q Queries) FailedJobs(ctx context.Context, since time.Time, limit int) ([]Recurrence, error) {
	return many(ctx, q.db, pgx.RowToStructByPos[Recurrence], `
		SELECT max(jid), count(*) FROM (
			SELECT jid, function, hashtextextended(args || kwargs, 0) AS arguments, target, username, ARRAY(
				SELECT agent FROM tasks t WHERE t.jid = j.jid AND `+taskHad(JobFailed)+` AND NOT `+isBuiltIn+`
				ORDER BY agent LIMIT 10)::text COLLATE "C" AS agents
			FROM jobs j WHERE status = 'failed' AND jid >= $1 AND NOT `+routineJob+`) j
		GROUP BY function, agents, target, arguments, username
		ORDER BY row_number() OVER (PARTITION BY function, agents ORDER BY max(jid) DESC),
		         row_number() OVER (PARTITION BY function ORDER BY max(jid) DESC), max(jid) DESC
		LIMIT $2`, wire.JIDAt(since), limit)
}

// FailuresPerHour counts what FailedReactions and FailedJobs list. An hour can come more than once.
func (q Queries) FailuresPerHour(ctx context.Context, since time.Time) ([]HourCount, error) {
	return many(ctx, q.db, pgx.RowToStructByPos[HourCount], `
		SELECT date_trunc('hour', created_at AT TIME ZONE 'UTC'), count(*) FROM jobs j
		WHERE status = 'failed' AND jid >= $1 AND NOT `+routineJob+` GROUP BY 1
		UNION ALL
		SELECT date_trunc('hour', settled_at AT TIME ZONE 'UTC'), count(*) FROM reactions
		WHERE `+reactionFailed+` AND settled_at >= $2 GROUP BY 1
		UNION ALL
		SELECT date_trunc('hour', happened_at AT TIME ZONE 'UTC'), count(*) FROM events e
		WHERE `+untakenHook+` AND happened_at >= $2 GROUP BY 1`, wire.JIDAt(since), since)
}
