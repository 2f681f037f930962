package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/jackc/pgx/v5"
)

// EventOutcomes are how a list shows reactions, those that most need attention first.
var EventOutcomes = []string{
	JobFailed, JobWaiting, JobRunning, ReactionPending, JobCancelled, JobSucceeded, ReactionSuppressed, ReactionEmpty,
}

var (
	byAttention = `array_position('{` + strings.Join(EventOutcomes, ",") + `}', status)`
	// listedOutcome is that of the reaction r, or of the one of its jobs that most needs attention.
	listedOutcome = `CASE WHEN ` + reactionFailed + ` THEN 'failed' ELSE coalesce(
		(SELECT status FROM jobs WHERE jid = ANY (r.jids) ORDER BY ` + byAttention + ` LIMIT 1), r.status) END`
	// eventOutcome is the worst among the reactions to the event e. As in a trace, a hook that has none has failed.
	eventOutcome = `coalesce((
		SELECT status FROM (SELECT ` + listedOutcome + ` AS status FROM reactions r WHERE event_id = e.id OFFSET 0) r
		ORDER BY ` + byAttention + ` LIMIT 1), CASE WHEN e.origin = 'hook' THEN 'failed' END)`
)

// EventSearch picks events for a person to read.
type EventSearch struct {
	// Before is a Seq: only older events are listed.
	Before int64
	// Tag is what glob.SearchPattern takes.
	Tag string
	// Outcome is one of EventOutcomes.
	Outcome string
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
	if search.Tag != "" {
		where.addText(`tag ~ %s`, glob.SearchPattern(search.Tag))
	}
	length := rowsPerSearch
	if search.Outcome != "" {
		length = scatteredPerSearch
		where.addText(eventOutcome+` = %s`, search.Outcome)
	}
	sql := fmt.Sprintf(`SELECT %s FROM (SELECT * FROM %s LIMIT %d) e%s ORDER BY seq DESC LIMIT %d`,
		eventHeads, walk, length, where.clause(), search.Limit+1)
	if events, err = many(ctx, q.db, scanEvent, sql, where.args...); err != nil {
		return nil, 0, err
	}
	if len(events) > search.Limit {
		return events[:search.Limit], events[search.Limit-1].Seq, nil
	}
	next, err = endOfWalk[int64](ctx, q.db, `seq`, walk, length, walkArgs)
	return events, next, err
}

// ReactionBrief is a reaction in a list of events.
type ReactionBrief struct {
	EventID, SLS string
	// Status is one of EventOutcomes, or dispatched once its jobs have left the history.
	Status string
	// Error is the start of the reason, if the reaction itself failed.
	Error string
}

// ReactionBriefs returns the reactions to these events, in order.
func (q Queries) ReactionBriefs(ctx context.Context, eventIDs []string) ([]ReactionBrief, error) {
	return many(ctx, q.db, pgx.RowToStructByPos[ReactionBrief], `
		SELECT event_id::text, sls, `+listedOutcome+`, CASE WHEN `+reactionFailed+` THEN left(error, 500) ELSE '' END
		FROM reactions r WHERE event_id = ANY ($1::text[]::uuid[]) ORDER BY seq`, eventIDs)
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
