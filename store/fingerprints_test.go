package store_test

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/testkit/testdb"
	"github.com/brine-sh/brine/store"
)

func TestAFingerprintLastsAsLongAsItsData(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), testdb.New(t)
	server := func() *store.Store {
		db, err := store.Open(ctx, url, store.Options{Secrets: secret.NewSet()}, slog.New(slog.DiscardHandler))
		require.NoError(t, err)
		t.Cleanup(db.Close)
		return db
	}
	shownBy := func(db *store.Store) string {
		secrets, err := db.Secrets(ctx)
		require.NoError(t, err)
		return secrets.Text("in-an-event never-stored")
	}
	change := func(db *store.Store, sql string) int64 {
		done, err := db.Pool().Exec(ctx, sql)
		require.NoError(t, err)
		return done.RowsAffected()
	}
	first, second := server(), server()
	first.KnownSecrets().Add("in-an-event", "never-stored")
	for range 2 {
		require.NoError(t, first.Write(ctx, func(tx *store.Tx) error {
			tx.Emit(store.NewEvent{Tag: "a", Origin: store.OriginHook, Data: value.DictOf("word", "in-an-event")})
			return nil
		}))
	}
	assert.Equal(t, secret.Mask+" never-stored", shownBy(second))

	change(first, `UPDATE events SET happened_at = now() - interval '90 days'`)
	assert.EqualValues(t, 1, change(first, `UPDATE fingerprints SET stored_at = now() - interval '90 days'`))
	require.NoError(t, first.PruneFingerprints(ctx))
	assert.Equal(t, secret.Mask+" never-stored", shownBy(server()))

	change(first, `DELETE FROM events`)
	require.NoError(t, first.PruneFingerprints(ctx))
	assert.Equal(t, "in-an-event never-stored", shownBy(server()))
}
