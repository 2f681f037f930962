package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// AuditEntry is one thing that a user did, or was refused.
type AuditEntry struct {
	Seq                  int64
	HappenedAt           time.Time
	Eauth, User, Address string
	Action               string
	Allowed              bool
	Detail               string
	JID                  string
}

// AddAuditEntry records an entry. One about a job does not wait for the disk, since the job itself names its user.
func (q Queries) AddAuditEntry(ctx context.Context, entry AuditEntry) error {
	_, err := exec(ctx, q.db, `
		INSERT INTO audit (eauth, username, address, action, allowed, detail, jid)
		SELECT $1, $2, $3, $4, $5, $6, nullif($7, '')
		WHERE CASE WHEN $7 = '' THEN true ELSE set_config('synchronous_commit', 'off', true) IS NOT NULL END`,
		CleanText(entry.Eauth), CleanText(entry.User), entry.Address, entry.Action, entry.Allowed,
		CleanText(entry.Detail), entry.JID)
	return err
}

// AuditFilter picks entries. A zero field picks all.
type AuditFilter struct {
	// Before is an entry's Seq: only older ones are listed.
	Before       int64
	User, Action string
	Limit        int
}

// AuditEntries lists entries, newest first.
func (q Queries) AuditEntries(ctx context.Context, filter AuditFilter) ([]AuditEntry, error) {
	var where conditions
	where.addText(`username = %s`, filter.User)
	where.addText(`action = %s`, filter.Action)
	if filter.Before > 0 {
		where.terms = append(where.terms, `seq < `+where.bind(filter.Before))
	}
	sql := `SELECT seq, happened_at, eauth, username, address, action, allowed, detail, coalesce(jid, '') FROM audit` +
		where.clause() + ` ORDER BY seq DESC LIMIT nullif(` + where.bind(filter.Limit) + `, 0)`
	return many(ctx, q.db, pgx.RowToStructByPos[AuditEntry], sql, where.args...)
}

// PruneAudit removes the entries that are older than keep.
func (q Queries) PruneAudit(ctx context.Context, keep time.Duration) error {
	_, err := exec(ctx, q.db, `DELETE FROM audit WHERE happened_at < now() - $1::interval`, keep)
	return err
}

// StartedBy returns those of the jobs that one user of one backend started. A job's own User cannot tell, since two
// backends may have a user of the same name.
func (q Queries) StartedBy(ctx context.Context, eauth, user string, jids []string) ([]string, error) {
	return many(ctx, q.db, pgx.RowTo[string],
		`SELECT jid FROM audit WHERE jid = ANY ($1) AND eauth = $2 AND username = $3`, jids, eauth, user)
}

// JobsByJID returns those of the jobs that exist.
func (q Queries) JobsByJID(ctx context.Context, jids []string) ([]Job, error) {
	return many(ctx, q.db, scanJob, `SELECT `+jobColumns+` FROM jobs j WHERE jid = ANY ($1)`, column(jids, CleanText))
}
