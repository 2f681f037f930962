package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Turn is the next run of an entry of the servers' schedule.
type Turn struct {
	Name, Definition string
	// Number rises with each change, and fences it.
	Number int64
	// Due is before splay, and Start after it. They are nil if the entry is not to run again.
	Due, Start *time.Time
	RanAt      *time.Time
	// Running holds the entry's jobs that have not ended.
	Running []string
}

// Turns returns every entry's turn, by name, and the database's time.
func (q Queries) Turns(ctx context.Context) (turns map[string]Turn, now time.Time, err error) {
	rows, err := many(ctx, q.db, pgx.RowToStructByPos[Turn], `
		SELECT name, definition, turn, due_at, start_at, ran_at,
		       ARRAY(SELECT jid FROM jobs WHERE jid = ANY (s.jids) AND ended_at IS NULL)
		FROM schedules s`)
	if err != nil {
		return nil, now, err
	}
	turns = map[string]Turn{}
	for _, turn := range rows {
		turns[turn.Name] = turn
	}
	now, err = one(ctx, q.db, pgx.RowTo[time.Time], `SELECT now()`)
	return turns, now, err
}

// SaveTurn stores a changed turn. If another server has changed it since it was read, it returns ErrAlreadySettled, and
// the transaction must not commit.
func (t *Tx) SaveTurn(ctx context.Context, turn Turn) error {
	done, err := exec(ctx, t.db, `
		INSERT INTO schedules AS s VALUES ($1, $2, $3::bigint + 1, $4, $5, $6, coalesce($7::text[], '{}'))
		ON CONFLICT (name) DO UPDATE SET (definition, turn, due_at, start_at, ran_at, jids) =
			(excluded.definition, excluded.turn, excluded.due_at, excluded.start_at, excluded.ran_at, excluded.jids)
		WHERE s.turn = $3`, turn.Name, turn.Definition, turn.Number, turn.Due, turn.Start, turn.RanAt, turn.Running)
	if err == nil && done.RowsAffected() == 0 {
		return ErrAlreadySettled
	}
	return err
}

// HasCompany tells whether another server is up.
func (s *Store) HasCompany(ctx context.Context) (bool, error) {
	return one(ctx, s.db, pgx.RowTo[bool],
		`SELECT EXISTS (SELECT FROM servers WHERE id <> $1 AND heartbeat > now() - $2::interval)`, s.ServerID, staleAfter)
}
