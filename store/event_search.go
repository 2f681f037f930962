package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/jackc/pgx/v5"
)

// EventOutcomes are how a list shows events and reactions, those that most need attention first.
var EventOutcomes = []string{
	JobFailed, JobWaiting, JobRunning, ReactionPending, JobCancelled, JobSucceeded, HookTaken, ReactionSuppressed,
	ReactionEmpty,
}

// LongestChain bounds the events, reactions and jobs that are followed from one cause. Past it the cause counts as
// failed, since it cannot be judged.
const LongestChain = 20_000

var (
	byAttention = `array_position('{` + strings.Join(EventOutcomes, ",") + `}', status)`
	// chainOutcome is the worst of all that the reaction r led to. As in a trace, a run answers for its ended steps.
	// Postgres takes it for far more work than it is, so it is read under planOnce, which keeps the JIT off.
	chainOutcome = fmt.Sprintf(`(
		WITH RECURSIVE below (jid, jids, replaced_by, sls, status) AS (
			SELECT jid, NULL::text[], NULL::uuid, NULL::text, status FROM jobs WHERE jid = ANY (r.jids)
			UNION
			SELECT later.* FROM below b, LATERAL (
				SELECT jid, NULL::text[], NULL::uuid, NULL::text, CASE WHEN step IS NULL OR ended_at IS NULL THEN status END
				FROM (SELECT * FROM jobs WHERE parent_jid = b.jid UNION ALL SELECT * FROM jobs WHERE jid = ANY (b.jids)) j
				UNION ALL
				SELECT NULL, jids, replaced_by, sls, CASE WHEN %s THEN 'failed' WHEN status = 'pending' THEN 'running' END
				FROM (SELECT * FROM reactions WHERE cause_jid = b.jid
				      UNION ALL SELECT * FROM reactions WHERE event_id = b.replaced_by AND sls = b.sls) r) later)
		SELECT CASE WHEN count(*) > %d THEN 'failed' ELSE ('{%s}'::text[])[min(%s)] END
		FROM (SELECT status FROM below LIMIT %[2]d + 1) b)`,
		reactionFailed, LongestChain, strings.Join(EventOutcomes, ","), byAttention)
	// listedOutcome is that of the reaction r, with all that it led to.
	listedOutcome = `CASE WHEN ` + reactionFailed + ` THEN 'failed' ELSE coalesce(` + chainOutcome + `, r.status) END`
	// eventOutcome is the worst among the reactions to the event e.
	eventOutcome = `coalesce((
		SELECT status FROM (SELECT ` + listedOutcome + ` AS status FROM reactions r WHERE event_id = e.id OFFSET 0) r
		ORDER BY ` + byAttention + ` LIMIT 1), ` + uptakeOutcome + `)`
)

// EventSearch picks events for a person to read.
type EventSearch struct {
	// Before is a Seq: only older events are listed.
	Before int64
	// Tag is what glob.SearchPattern takes.
	Tag string
	// Outcome is one of EventOutcomes.
	Outcome      string
	Since, Until time.Time
	// OfJobs adds the events that announce jobs and their results.
	OfJobs bool
	Limit  int
}

// SearchEvents lists events without their Data, newest first, and gives the Before that goes on from there, or 0 at
// the end. A page can be short, or empty, and still not be the last.
func (s *Store) SearchEvents(ctx context.Context, search EventSearch) (events []Event, next int64, err error) {
	var where conditions
	if !search.OfJobs {
		where.terms = append(where.terms, `origin <> 'job'`)
	}
	// The cursor's range comes from an index alone, and keeps the walk from reading the events outside it.
	among := strings.Join(append([]string{`true`}, where.terms...), ` AND `)
	const bound = `happened_at %[1]s %[2]s
		AND seq %[1]s (SELECT %[3]s(seq) FROM events WHERE %[4]s AND happened_at %[1]s %[2]s)`
	if !search.Since.IsZero() {
		where.terms = append(where.terms, fmt.Sprintf(bound, `>=`, where.bind(search.Since), `min`, among))
	}
	if !search.Until.IsZero() {
		where.terms = append(where.terms, fmt.Sprintf(bound, `<=`, where.bind(search.Until), `max`, among))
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
	err = s.readByKeys(ctx, func(batch *pgx.Batch) { batch.Queue(sql, where.args...).Query(collect(&events, scanEvent)) })
	if err != nil {
		return nil, 0, err
	}
	if len(events) > search.Limit {
		return events[:search.Limit], events[search.Limit-1].Seq, nil
	}
	next, err = endOfWalk[int64](ctx, s.db, `seq`, walk, length, walkArgs)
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
func (s *Store) ReactionBriefs(ctx context.Context, eventIDs []string) (found []ReactionBrief, err error) {
	err = s.readByKeys(ctx, func(batch *pgx.Batch) {
		batch.Queue(`
		SELECT event_id::text, sls, `+listedOutcome+`, CASE WHEN `+reactionFailed+` THEN left(error, 500) ELSE '' END
		FROM (SELECT * FROM reactions WHERE event_id = ANY ($1::text[]::uuid[]) OFFSET 0) r
		ORDER BY seq`, eventIDs,
		).Query(collect(&found, pgx.RowToStructByPos[ReactionBrief]))
	})
	return found, err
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
