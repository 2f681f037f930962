package store

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"
)

type (
	gitRefs     = map[string]string
	gitRevision = map[string]gitRefs
)

// PublishRefs records what fetch returns, unless a fetch that began later has been recorded.
func (s *Store) PublishRefs(ctx context.Context, remote string, fetch func() (gitRefs, error)) error {
	began, err := one(ctx, s.db, pgx.RowTo[time.Time], `SELECT clock_timestamp()`)
	if err != nil {
		return err
	}
	refs, err := fetch()
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(refs)
	if err != nil {
		return err
	}
	return s.Write(ctx, func(tx *Tx) error {
		tx.queue(`
			INSERT INTO git_refs VALUES ($1, $2::text::jsonb, $3)
			ON CONFLICT (remote) DO UPDATE SET refs = excluded.refs, asked_at = $3 WHERE git_refs.asked_at < $3`,
			remote, string(encoded), began)
		tx.queue(`DELETE FROM git_pins WHERE pinned_at < now() - interval '7 days'`)
		tx.queue(`DELETE FROM git_revisions WHERE used_at < now() - interval '8 days'`)
		return nil
	})
}

// PublishedRefs returns the latest refs of each remote.
func (q Queries) PublishedRefs(ctx context.Context) (gitRevision, error) {
	return one(ctx, q.db, pgx.RowTo[gitRevision], `SELECT coalesce(jsonb_object_agg(remote, refs), '{}') FROM git_refs`)
}

// PinRevision returns a job's revision. If it has none yet, it gets the one that latest returns.
func (s *Store) PinRevision(ctx context.Context, job string, latest func() (gitRevision, error)) (gitRevision, error) {
	const query = `SELECT refs FROM git_pins JOIN git_revisions ON id = revision WHERE job = $1`
	pinned, err := many(ctx, s.db, pgx.RowTo[gitRevision], query, job)
	if err != nil {
		return nil, err
	} else if len(pinned) > 0 {
		return pinned[0], nil
	}
	revision, err := latest()
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(revision)
	if err != nil {
		return nil, err
	}
	id := sha256.Sum256(encoded)
	err = s.Write(ctx, func(tx *Tx) error {
		tx.queue(
			`INSERT INTO git_revisions VALUES ($1, $2::text::jsonb, now()) ON CONFLICT (id) DO UPDATE SET used_at = now()`,
			id[:], string(encoded))
		tx.queue(`INSERT INTO git_pins VALUES ($1, $2, now()) ON CONFLICT DO NOTHING`, job, id[:])
		return nil
	})
	if err != nil {
		return nil, err
	}
	return one(ctx, s.db, pgx.RowTo[gitRevision], query, job)
}
