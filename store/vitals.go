package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Vitals are the figures of the whole installation that monitoring watches.
type Vitals struct {
	Backlog                                   int
	BacklogAge                                time.Duration
	AgentsOnline, AgentsAccepted, KeysPending int
	JobsRunning, JobsWaiting, Servers         int
}

// Vitals reads only what indexes answer, however long the history.
func (q Queries) Vitals(ctx context.Context) (Vitals, error) {
	return one(ctx, q.db, pgx.RowToStructByPos[Vitals], `
		WITH pending AS MATERIALIZED (SELECT seq, event_id FROM reactions WHERE status = 'pending')
		SELECT (SELECT count(*) FROM pending),
		       coalesce((SELECT now() - happened_at FROM events
		        WHERE id = (SELECT event_id FROM pending ORDER BY seq LIMIT 1)), '0'),
		       (SELECT count(*) FROM presence WHERE online AND NOT `+isBuiltIn+`),
		       (SELECT count(*) FROM agents WHERE key_state = 'accepted'),
		       (SELECT count(*) FROM agents WHERE key_state = 'pending'),
		       (SELECT count(*) FROM jobs WHERE ended_at IS NULL AND status = 'running'),
		       (SELECT count(*) FROM jobs WHERE ended_at IS NULL AND status = 'waiting'),
		       (SELECT count(*) FROM servers)`)
}

// Ping makes a commit as a hook would, and so waits for the disk and for a synchronous standby.
func (s *Store) Ping(ctx context.Context) error {
	_, err := s.pings.Do(ctx, struct{}{})
	return err
}
