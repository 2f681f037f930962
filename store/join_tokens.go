package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/brine-sh/brine/internal/data/value"
)

// joinTokensKept is how long a token is remembered after it has expired.
const joinTokensKept = 30 * 24 * time.Hour

// The states of a join token.
const (
	JoinOpen    = "open"
	JoinSpent   = "spent"
	JoinExpired = "expired"
	JoinRevoked = "revoked"
)

// JoinToken lets hosts have their keys accepted.
type JoinToken struct {
	ID         string
	SecretHash []byte
	// Agent is an id, or a glob.
	Agent                string
	Grains               *value.Dict
	Uses, Used           int
	CreatedBy            string
	CreatedAt, ExpiresAt time.Time
	State                string
}

// The state goes by the database's clock, on which all servers agree.
const selectJoinTokens = `
	SELECT id, secret_hash, agent, grains, uses, used, created_by, created_at, expires_at,
	       CASE WHEN revoked THEN 'revoked' WHEN used >= uses THEN 'spent' WHEN expires_at <= now() THEN 'expired'
	            ELSE 'open' END
	FROM join_tokens t, LATERAL (SELECT count(*) AS used FROM joins WHERE token = t.id) j`

func scanJoinToken(row pgx.CollectableRow) (t JoinToken, err error) {
	err = row.Scan(&t.ID, &t.SecretHash, &t.Agent, decoded(&t.Grains), &t.Uses, &t.Used, &t.CreatedBy, &t.CreatedAt,
		&t.ExpiresAt, &t.State)
	return t, err
}

// AddJoinToken stores a token that lasts for life. It first clears away those that expired long ago.
func (q Queries) AddJoinToken(ctx context.Context, token JoinToken, life time.Duration) (JoinToken, error) {
	grains, err := value.Encode(value.Unmark(token.Grains))
	if err != nil {
		return JoinToken{}, err
	}
	_, err = exec(ctx, q.db, `
		WITH old AS (DELETE FROM join_tokens WHERE expires_at < now() - $8::interval)
		INSERT INTO join_tokens (id, secret_hash, agent, grains, uses, created_by, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, now() + $7::interval)`,
		token.ID, token.SecretHash, token.Agent, string(grains), token.Uses, CleanText(token.CreatedBy), life,
		joinTokensKept)
	if err != nil {
		return JoinToken{}, err
	}
	return q.JoinToken(ctx, token.ID)
}

// JoinToken returns a token, whatever its state.
func (q Queries) JoinToken(ctx context.Context, id string) (JoinToken, error) {
	return one(ctx, q.db, scanJoinToken, selectJoinTokens+` WHERE id = $1`, CleanText(id))
}

// JoinTokens lists the tokens, newest first.
func (q Queries) JoinTokens(ctx context.Context) ([]JoinToken, error) {
	return many(ctx, q.db, scanJoinToken, selectJoinTokens+` ORDER BY created_at DESC`)
}

// Joiners returns the ids that each token has admitted, sorted.
func (q Queries) Joiners(ctx context.Context) (map[string][]string, error) {
	type joiners struct {
		Token  string
		Agents []string
	}
	rows, err := many(ctx, q.db, pgx.RowToStructByPos[joiners],
		`SELECT token, array_agg(agent ORDER BY agent) FROM joins GROUP BY token`)
	byToken := make(map[string][]string, len(rows))
	for _, row := range rows {
		byToken[row.Token] = row.Agents
	}
	return byToken, err
}

// RevokeJoinToken ends a token. It takes the lock on keys, so that no host joins by the token after it has returned.
func (t *Tx) RevokeJoinToken(id string) {
	t.nextFleetVersion()
	t.queue(`UPDATE join_tokens SET revoked = true WHERE id = $1`, CleanText(id))
}

// HasJoined tells whether a token has admitted the key with this fingerprint.
func (q Queries) HasJoined(ctx context.Context, token, fingerprint string) (bool, error) {
	return one(ctx, q.db, pgx.RowTo[bool], `SELECT EXISTS (SELECT FROM joins WHERE token = $1 AND fingerprint = $2)`,
		token, fingerprint)
}

// SpendJoinToken counts one use of a token that was read after LockKeys.
func (t *Tx) SpendJoinToken(token, fingerprint, agent string) {
	t.queue(`INSERT INTO joins (token, fingerprint, agent) VALUES ($1, $2, $3)`, token, fingerprint, agent)
}
