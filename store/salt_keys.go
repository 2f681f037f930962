package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// ImportedKeys returns the Salt key that was last imported for each id.
func (q Queries) ImportedKeys(ctx context.Context) (map[string]string, error) {
	rows, err := many(ctx, q.db, pgx.RowToStructByPos[struct{ Agent, Key string }],
		`SELECT agent, public_key FROM salt_keys`)
	keys := make(map[string]string, len(rows))
	for _, row := range rows {
		keys[row.Agent] = row.Key
	}
	return keys, err
}

// NoteImportedKey records an id's Salt key, or with "" that Salt has none.
func (t *Tx) NoteImportedKey(agent, publicKey string) {
	t.queue(`DELETE FROM salt_keys WHERE agent = $1`, agent)
	t.queue(`INSERT INTO salt_keys SELECT $1, $2::text WHERE $2 <> ''`, agent, publicKey)
}
