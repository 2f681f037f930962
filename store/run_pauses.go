package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// RunPauses are a run's pauses, in the orchestrator's own form.
type RunPauses struct {
	JID    string
	Pauses []byte
}

// LockPauses orders an edit of a run's pauses and the storing of its plan, before which the run has no row to lock.
func (t *Tx) LockPauses(jid string) {
	t.queue(`SELECT pg_advisory_xact_lock(hashtextextended('brine run pauses ' || $1, 0))`, CleanText(jid))
}

// PausesOf returns a run's pauses, or ErrNotFound.
func (q Queries) PausesOf(ctx context.Context, jid string) ([]byte, error) {
	return one(ctx, q.db, pgx.RowTo[[]byte], `SELECT pauses FROM run_pauses WHERE jid = $1`, CleanText(jid))
}

// OpenPauses returns the pauses of the runs that have not ended.
func (q Queries) OpenPauses(ctx context.Context) ([]RunPauses, error) {
	return many(ctx, q.db, pgx.RowToStructByPos[RunPauses],
		`SELECT jid, pauses FROM run_pauses JOIN jobs USING (jid) WHERE ended_at IS NULL`)
}

// SavePauses replaces a run's pauses.
func (t *Tx) SavePauses(jid string, pauses []byte) {
	t.queue(`INSERT INTO run_pauses VALUES ($1, $2) ON CONFLICT (jid) DO UPDATE SET pauses = excluded.pauses`,
		jid, string(pauses))
}
