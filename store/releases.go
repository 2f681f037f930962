package store

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"
)

// InsertRelease stores what a run is about to roll out, and returns its id. It removes the earlier releases of that
// name which no agent has and no run is still rolling out.
func (t *Tx) InsertRelease(ctx context.Context, name, jid string, call []byte, revision gitRevision) (int64, error) {
	refs, err := json.Marshal(revision)
	if err != nil {
		return 0, err
	}
	t.queue(`
		DELETE FROM releases r WHERE name = $1 AND NOT EXISTS (SELECT FROM agent_releases WHERE release = r.id)
		                         AND NOT EXISTS (SELECT FROM runs WHERE jid = r.jid AND NOT ended)`, CleanText(name))
	return one(ctx, t.db, pgx.RowTo[int64], `
		INSERT INTO releases (name, jid, call, refs) VALUES ($1, $2, $3, coalesce(nullif($4::text, 'null'), '{}')::jsonb)
		RETURNING id`, CleanText(name), jid, string(call), string(refs))
}

// PinRelease has a new job read the commits of a release, and today's of any remote that has been added since.
func (t *Tx) PinRelease(job string, release int64) {
	t.queue(`
		WITH revision AS (
			INSERT INTO git_revisions
			SELECT convert_to('job ' || $1::text, 'UTF8'),
			       (SELECT coalesce(jsonb_object_agg(remote, g.refs), '{}') FROM git_refs g) || r.refs, now()
			FROM releases r WHERE id = $2 AND r.refs <> '{}' RETURNING id)
		INSERT INTO git_pins SELECT $1::text, id, now() FROM revision`, job, release)
}

// GiveRelease records that a release's rollout has succeeded on these agents.
func (t *Tx) GiveRelease(release int64, agents []string) {
	t.queue(`
		INSERT INTO agent_releases
		SELECT a.id, r.name, r.id FROM releases r, agents a
		WHERE r.id = $1 AND a.id = ANY ($2) AND a.key_state = 'accepted' ORDER BY a.id
		ON CONFLICT (agent, name) DO UPDATE SET release = excluded.release`, release, agents)
}

// EarlierRelease is what some agents last got from a successful rollout.
type EarlierRelease struct {
	ID     int64
	Call   []byte
	Agents []string
	// Same says that its call and commits are those of the release that was asked about.
	Same bool
}

// ReleasesBefore returns what agents last got under the name of a release, oldest first.
func (q Queries) ReleasesBefore(ctx context.Context, release int64, agents []string) ([]EarlierRelease, error) {
	return many(ctx, q.db, pgx.RowToStructByPos[EarlierRelease], `
		SELECT r.id, r.call, had.agents, r.call = this.call AND r.refs = this.refs
		FROM releases this, releases r, LATERAL (
			SELECT array_agg(agent ORDER BY agent) AS agents FROM agent_releases
			WHERE release = r.id AND agent = ANY ($2)) had
		WHERE this.id = $1 AND r.name = this.name AND had.agents IS NOT NULL ORDER BY r.id`, release, agents)
}
