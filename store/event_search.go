package store

import (
	"context"
	"fmt"
	"time"

	"github.com/brine-sh/brine/internal/wire"
	"github.com/jackc/pgx/v5"
)

// EventSearch picks events for a person to read.
type EventSearch struct {
	// Before is a Seq: only older events are listed.
	Before int64
	// Tag may hold * and ?.
	Tag string
	// OfJobs adds the events that announce jobs and their results.
	OfJobs bool
	Limit  int
}

// SearchEvents lists events without their Data, newest first, and gives the Before that goes on from there, or 0 at
// the end. A page can be short, or empty, and still not be the last.
func (q Queries) SearchEvents(ctx context.Context, search EventSearch) (events []Event, next int64, err error) {
	var where conditions
	if !search.OfJobs {
		where.terms = append(where.terms, `origin <> 'job'`)
	}
	if search.Before > 0 {
		where.terms = append(where.terms, `seq < `+where.bind(search.Before))
	}
	walk, walkArgs := `events`+where.clause()+` ORDER BY seq DESC`, where.args
	where.terms = nil
	where.addText(`tag LIKE %s`, likePattern(search.Tag))
	sql := fmt.Sprintf(`SELECT %s FROM (SELECT * FROM %s LIMIT %d) e%s ORDER BY seq DESC LIMIT %d`,
		eventHeads, walk, rowsPerSearch, where.clause(), search.Limit+1)
	if events, err = many(ctx, q.db, scanEvent, sql, where.args...); err != nil {
		return nil, 0, err
	}
	if len(events) > search.Limit {
		return events[:search.Limit], events[search.Limit-1].Seq, nil
	}
	next, err = endOfWalk[int64](ctx, q.db, `seq`, walk, rowsPerSearch, walkArgs)
	return events, next, err
}

// ReactionBrief is a reaction in a list of events.
type ReactionBrief struct {
	EventID, SLS string
	// Status is the reaction's own, unless it dispatched jobs: then it is that of the one that most needs attention.
	Status string
}

// ReactionBriefs returns the reactions to these events, in order.
func (q Queries) ReactionBriefs(ctx context.Context, eventIDs []string) ([]ReactionBrief, error) {
	return many(ctx, q.db, pgx.RowToStructByPos[ReactionBrief], `
		SELECT event_id::text, sls, coalesce((
			SELECT status FROM jobs WHERE jid = ANY (r.jids)
			ORDER BY array_position('{failed,waiting,running,cancelled,succeeded}', status) LIMIT 1), r.status)
		FROM reactions r WHERE event_id = ANY ($1::text[]::uuid[]) ORDER BY seq`, eventIDs)
}

// FailedReaction is a reaction that failed, with its event, which has no Data.
type FailedReaction struct {
	SLS, Error string
	SettledAt  time.Time
	Event      Event
}

// FailedReactions returns the latest reactions that have failed since a moment, newest first.
func (q Queries) FailedReactions(ctx context.Context, since time.Time, limit int) ([]FailedReaction, error) {
	scan := func(row pgx.CollectableRow) (r FailedReaction, err error) {
		err = row.Scan(append([]any{&r.SLS, &r.Error, &r.SettledAt}, r.Event.fields()...)...)
		return r, err
	}
	return many(ctx, q.db, scan, `
		SELECT r.sls, left(r.error, 500), r.settled_at, `+eventHeads+`
		FROM (SELECT * FROM reactions WHERE status = 'failed' AND settled_at >= $1 ORDER BY settled_at DESC LIMIT $2) r,
		     LATERAL (SELECT * FROM events WHERE id = r.event_id LIMIT 1) e
		ORDER BY r.settled_at DESC`, since, limit)
}

// HourCount is how many things happened in the hour that begins at Hour.
type HourCount struct {
	Hour  time.Time
	Count int
}

// EventsPerHour counts the events in a range of the cursor, but for those of jobs.
func (q Queries) EventsPerHour(ctx context.Context, after, upTo int64) ([]HourCount, error) {
	return many(ctx, q.db, pgx.RowToStructByPos[HourCount], `
		SELECT date_trunc('hour', happened_at AT TIME ZONE 'UTC'), count(*) FROM events
		WHERE origin <> 'job' AND seq > $1 AND seq <= $2 GROUP BY 1`, after, upTo)
}

// FailuresPerHour counts the failed reactions, and the failed jobs that are not routine, since a moment. An hour can
// come once for each.
func (q Queries) FailuresPerHour(ctx context.Context, since time.Time) ([]HourCount, error) {
	return many(ctx, q.db, pgx.RowToStructByPos[HourCount], `
		SELECT date_trunc('hour', created_at AT TIME ZONE 'UTC'), count(*) FROM jobs j
		WHERE status = 'failed' AND jid >= $1 AND NOT `+routineJob+` GROUP BY 1
		UNION ALL
		SELECT date_trunc('hour', settled_at AT TIME ZONE 'UTC'), count(*) FROM reactions
		WHERE status = 'failed' AND settled_at >= $2 GROUP BY 1`, wire.JIDAt(since), since)
}
