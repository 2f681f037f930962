package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/brine-sh/brine/internal/data/value"
)

// StateChange is one real change that a state made.
type StateChange struct {
	Agent string
	At    time.Time
	// Kind is intended or corrective. Failed says that the state failed after it had made the change.
	Kind                            string
	Failed                          bool
	ID, Name, Function, SLS, Source string
	JID, JobFunction, User          string
	Event, Commit                   string
	Changes                         *value.Dict
}

// InsertStateChanges stores changes, in order, at the transaction's time.
func (t *Tx) InsertStateChanges(changes []StateChange) error {
	if len(changes) == 0 {
		return nil
	}
	var values encoder
	text := func(field func(StateChange) string) []string {
		return column(changes, func(c StateChange) string { return CleanText(field(c)) })
	}
	t.queue(`
		INSERT INTO state_changes (agent, kind, failed, state_id, name, function, sls, source, jid, job_function,
		                           username, event, commit, changes)
		SELECT * FROM unnest($1::text[], $2::text[], $3::bool[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[],
		                     $9::text[], $10::text[], $11::text[], $12::text[], $13::text[], $14::text[])`,
		text(func(c StateChange) string { return c.Agent }),
		text(func(c StateChange) string { return c.Kind }),
		column(changes, func(c StateChange) bool { return c.Failed }),
		text(func(c StateChange) string { return c.ID }),
		text(func(c StateChange) string { return c.Name }),
		text(func(c StateChange) string { return c.Function }),
		text(func(c StateChange) string { return c.SLS }),
		text(func(c StateChange) string { return c.Source }),
		text(func(c StateChange) string { return c.JID }),
		text(func(c StateChange) string { return c.JobFunction }),
		text(func(c StateChange) string { return c.User }),
		text(func(c StateChange) string { return c.Event }),
		text(func(c StateChange) string { return c.Commit }),
		column(changes, func(c StateChange) string { return values.encode(c.Changes.Clone()) }))
	return values.err
}

// StateChanges returns an agent's changes, newest first. A name, if given, must be a state's name or ID, or a key of
// its changes: one package of several, or one file of a folder.
func (q Queries) StateChanges(ctx context.Context, agent, name string, limit int) ([]StateChange, error) {
	var values encoder
	return many(ctx, q.db, func(row pgx.CollectableRow) (c StateChange, err error) {
		err = row.Scan(&c.Agent, &c.At, &c.Kind, &c.Failed, &c.ID, &c.Name, &c.Function, &c.SLS, &c.Source, &c.JID,
			&c.JobFunction, &c.User, &c.Event, &c.Commit, decoded(&c.Changes))
		return c, err
	}, `
		SELECT agent, changed_at, kind, failed, state_id, name, function, sls, source, jid, job_function, username, event,
		       commit, changes
		FROM state_changes WHERE agent = $1 AND ($2 IN ('', name, state_id) OR strpos(changes, $3) > 0)
		ORDER BY id DESC LIMIT $4`, CleanText(agent), CleanText(name), values.encode(name)+":", limit)
}

// PruneStateChanges removes up to limit changes that are older than keep, and returns how many.
func (q Queries) PruneStateChanges(ctx context.Context, keep time.Duration, limit int) (int, error) {
	done, err := exec(ctx, q.db, `
		DELETE FROM state_changes WHERE id = ANY (ARRAY(
			SELECT id FROM state_changes WHERE changed_at < now() - $1::interval LIMIT $2))`, keep, limit)
	return int(done.RowsAffected()), err
}
