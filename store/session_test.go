package store

import (
	"log/slog"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/testkit/testdb"
)

func TestATransactionWhosePipelineWasNeverSentCannotCommit(t *testing.T) {
	db, err := Open(t.Context(), testdb.New(t), Options{}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(db.Close)
	_, err = db.pool.Exec(t.Context(), `CREATE TABLE written (word text)`)
	require.NoError(t, err)
	for name, fail := range map[string]func(*Tx) error{
		"a query that cannot be prepared": func(tx *Tx) error {
			_, err := one(t.Context(), tx.db, pgx.RowTo[int], `SELECT FROM nowhere`)
			return err
		},
		"a value that cannot be encoded": func(tx *Tx) error {
			_, err := tx.db.Exec(t.Context(), `SELECT $1::int`, 1<<40)
			return err
		},
	} {
		assert.Error(t, db.Write(t.Context(), func(tx *Tx) error {
			tx.queue(`INSERT INTO written VALUES ('before')`)
			require.Error(t, fail(tx))
			_, _ = tx.db.Exec(t.Context(), `INSERT INTO written VALUES ('after')`)
			return nil
		}), name)
		var count int
		require.NoError(t, db.pool.QueryRow(t.Context(), `SELECT count(*) FROM written`).Scan(&count))
		assert.Zero(t, count, name)
	}
}
