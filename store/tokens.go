package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/brine-sh/brine/internal/data/value"
)

// EauthAPIToken is the Eauth of a named API token.
const EauthAPIToken = "token"

// ErrNameTaken means that an API token has that name already.
var ErrNameTaken = errors.New("an API token has that name already")

// Token is a session or an API token.
type Token struct {
	ID    string
	Eauth string
	// User is an API token's name.
	User      string
	Grants    *value.Dict
	CreatedBy string
	CreatedAt time.Time
	// ExpiresAt is nil for a token that lasts until it is revoked.
	ExpiresAt *time.Time
	// UsedAt is kept for API tokens, to the minute.
	UsedAt *time.Time
}

const (
	tokenColumns = `id, eauth, username, grants, created_by, created_at, expires_at, used_at`
	tokenIsValid = `(expires_at IS NULL OR expires_at > now())`
)

func scanToken(row pgx.CollectableRow) (t Token, err error) {
	err = row.Scan(&t.ID, &t.Eauth, &t.User, decoded(&t.Grants), &t.CreatedBy, &t.CreatedAt, &t.ExpiresAt, &t.UsedAt)
	return t, err
}

// AddToken stores a token that lasts for life, or for ever if that is 0. It first clears away those that have expired.
func (q Queries) AddToken(ctx context.Context, token Token, life time.Duration) (Token, error) {
	grants, err := value.Encode(token.Grants)
	if err != nil {
		return Token{}, err
	}
	if _, err := exec(ctx, q.db, `DELETE FROM tokens WHERE expires_at <= now()`); err != nil {
		return Token{}, err
	}
	added, err := one(ctx, q.db, scanToken, `
		INSERT INTO tokens (id, eauth, username, grants, created_by, expires_at)
		VALUES ($1, $2, $3, $4, $5, now() + nullif($6::interval, '0'))
		ON CONFLICT DO NOTHING RETURNING `+tokenColumns,
		token.ID, token.Eauth, token.User, string(grants), token.CreatedBy, life)
	if errors.Is(err, ErrNotFound) {
		err = ErrNameTaken
	}
	return added, err
}

// Token returns a token that has neither expired nor been revoked.
func (q Queries) Token(ctx context.Context, id string) (Token, error) {
	return one(ctx, q.db, scanToken, `SELECT `+tokenColumns+` FROM tokens WHERE id = $1 AND `+tokenIsValid, id)
}

// APITokens lists the valid API tokens by name.
func (q Queries) APITokens(ctx context.Context) ([]Token, error) {
	return many(ctx, q.db, scanToken,
		`SELECT `+tokenColumns+` FROM tokens WHERE eauth = $1 AND `+tokenIsValid+` ORDER BY username`, EauthAPIToken)
}

// TouchToken records that a token was used just now.
func (q Queries) TouchToken(ctx context.Context, id string) error {
	_, err := exec(ctx, q.db, `UPDATE tokens SET used_at = now() WHERE id = $1`, id)
	return err
}

// ReplaceSession gives a valid session a new id, and so ends its old token. It returns ErrNotFound for an API token.
func (q Queries) ReplaceSession(ctx context.Context, id, newID string) (Token, error) {
	return one(ctx, q.db, scanToken,
		`UPDATE tokens SET id = $2 WHERE id = $1 AND eauth <> $3 AND `+tokenIsValid+` RETURNING `+tokenColumns,
		id, newID, EauthAPIToken)
}

// RevokeToken ends one token.
func (q Queries) RevokeToken(ctx context.Context, id string) error {
	_, err := exec(ctx, q.db, `DELETE FROM tokens WHERE id = $1`, id)
	return err
}

// RevokeTokensOf ends all the tokens of one user of one backend, and counts them.
func (q Queries) RevokeTokensOf(ctx context.Context, eauth, user string) (int, error) {
	done, err := exec(ctx, q.db, `DELETE FROM tokens WHERE eauth = $1 AND username = $2`, CleanText(eauth),
		CleanText(user))
	return int(done.RowsAffected()), err
}
