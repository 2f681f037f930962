package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// LastReplacement returns, without its Data, the event whose reaction stands in for one that was held back. That is the
// last of a row, if one replaced another.
func (q Queries) LastReplacement(ctx context.Context, held Reaction) (Event, error) {
	return one(ctx, q.db, scanEvent, `
		WITH RECURSIVE later (id, place) AS (
			SELECT $1::uuid, 0
			UNION ALL
			SELECT r.replaced_by, place + 1 FROM later JOIN reactions r ON r.event_id = later.id AND r.sls = $2
			WHERE r.replaced_by IS NOT NULL)
		SELECT `+eventHeads+` FROM events e WHERE id = (SELECT id FROM later ORDER BY place DESC LIMIT 1)`,
		held.ReplacedBy, held.SLS)
}

// EventsFrom returns, without their Data, up to limit events that jobs led to. Of those that only say that a job began
// or returned, it leaves out the ones to which nothing reacts.
func (q Queries) EventsFrom(ctx context.Context, jids []string, limit int) ([]Event, error) {
	return many(ctx, q.db, scanEvent, `
		SELECT `+eventHeads+` FROM events e
		WHERE cause_jid = ANY ($1) AND (origin <> 'job' OR (SELECT true FROM reactions r WHERE r.event_id = e.id LIMIT 1))
		ORDER BY seq LIMIT $2`, jids, limit)
}

// JobsFrom returns up to limit jobs that other jobs asked for, oldest first.
func (q Queries) JobsFrom(ctx context.Context, jids []string, limit int) ([]Job, error) {
	return many(ctx, q.db, scanJob,
		`SELECT `+jobColumns+` FROM jobs j WHERE parent_jid = ANY ($1) ORDER BY jid LIMIT $2`, jids, limit)
}

// Replays returns the ids of up to limit copies that reactor.replay made of an event, newest first.
func (q Queries) Replays(ctx context.Context, id string, limit int) ([]string, error) {
	return many(ctx, q.db, pgx.RowTo[string],
		`SELECT id::text FROM events WHERE replay_of = $1 ORDER BY events.id DESC LIMIT $2`, id, limit)
}
