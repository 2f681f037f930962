package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// Secret returns the secret of that name. The first server to ask for it makes it.
func (q Queries) Secret(ctx context.Context, name string, create func() ([]byte, error)) ([]byte, error) {
	secret, err := one(ctx, q.db, pgx.RowTo[[]byte], `SELECT value FROM secrets WHERE name = $1`, name)
	if !errors.Is(err, ErrNotFound) {
		return secret, err
	}
	if secret, err = create(); err != nil {
		return nil, err
	}
	return one(ctx, q.db, pgx.RowTo[[]byte], `
		INSERT INTO secrets VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING value`,
		name, secret)
}

// ReplaceSecret stores what next makes of a secret. Servers that do so together take turns.
func (t *Tx) ReplaceSecret(ctx context.Context, name string, next func(current []byte) ([]byte, error)) error {
	secret, err := one(ctx, t.db, pgx.RowTo[[]byte], `SELECT value FROM secrets WHERE name = $1 FOR UPDATE`, name)
	if err == nil {
		secret, err = next(secret)
	}
	t.queue(`UPDATE secrets SET value = $2 WHERE name = $1`, name, secret)
	return err
}
