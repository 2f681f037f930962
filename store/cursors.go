package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Cursor returns the seq of the last event that a follower has dealt with. A new follower begins at the present.
func (q Queries) Cursor(ctx context.Context, follower string) (int64, error) {
	return one(ctx, q.db, pgx.RowTo[int64], `
		INSERT INTO event_cursors SELECT $1, coalesce(max(seq), 0) FROM events
		ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING seq`, follower)
}

// MoveCursor never moves one back. It does not wait for the disk: a move that a crash forgets only repeats some events.
func (q Queries) MoveCursor(ctx context.Context, follower string, seq int64) error {
	_, err := exec(ctx, q.db, `
		WITH moved AS (UPDATE event_cursors SET seq = $2 WHERE name = $1 AND seq < $2)
		SELECT set_config('synchronous_commit', 'off', true)`, follower, seq)
	return err
}
