package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Gate is what a reaction finds before it in its group, at one moment.
type Gate struct {
	// Now is the database's time.
	Now time.Time
	// Behind says that an earlier reaction, under another tag, has not reached the gate yet.
	Behind bool
	// Waiting holds the seq of each earlier reaction that the gate holds, and WaitingSince when their row began.
	Waiting      []int64
	WaitingSince *time.Time
	// NthPassed is when the nth latest was dispatched, if so many have been.
	NthPassed *time.Time
}

// GateBefore reads a reaction's gate.
func (q Queries) GateBefore(ctx context.Context, reaction Reaction, nth int) (Gate, error) {
	return one(ctx, q.db, pgx.RowToStructByPos[Gate], `
		SELECT now(), coalesce(bool_or(due_at IS NULL), false), coalesce(array_agg(seq), '{}'), min(waiting_since),
		       (SELECT settled_at FROM reactions
		        WHERE gate = $1 AND status = 'dispatched' ORDER BY settled_at DESC OFFSET $3 LIMIT 1)
		FROM reactions WHERE gate = $1 AND status = 'pending' AND seq < $2`, reaction.Gate, reaction.Seq, nth-1)
}

// HoldReaction keeps a reaction pending until a time. It is fenced as SettleReactions is.
func (t *Tx) HoldReaction(ctx context.Context, seq int64, since, until time.Time) error {
	done, err := exec(ctx, t.db,
		`UPDATE reactions SET waiting_since = $2, due_at = $3 WHERE seq = $1 AND settled_at IS NULL AND due_at IS NULL`,
		seq, since, until)
	if err == nil && done.RowsAffected() == 0 {
		return ErrAlreadySettled
	}
	return err
}
