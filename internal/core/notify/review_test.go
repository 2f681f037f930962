package notify

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/testkit/testdb"
	"github.com/brine-sh/brine/store"
)

func TestACommitWhoseChainHasFailedIsNotSetToPending(t *testing.T) {
	ctx := t.Context()
	db, err := store.Open(ctx, testdb.New(t), store.Options{}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(db.Close)
	settings, err := read(t, t.TempDir(), "{format: github, secret: token}")
	require.NoError(t, err)
	push, err := db.Deliver(ctx, store.Delivery{Event: store.NewEvent{Tag: "push", Origin: store.OriginHook}})
	require.NoError(t, err)
	begun := &chainNotices{from: &origin{id: push.EventID, commit: &commit{}}, begun: true}
	judgeWithReaction := func(status, fault string) *news {
		_, err := db.Pool().Exec(ctx,
			`INSERT INTO reactions (event_id, tag, sls, options, status, error) VALUES ($1, 'push', $2, '{}', $2, $3)`,
			push.EventID, status, fault)
		require.NoError(t, err)
		found, err := New(Parts{Settings: settings, Store: db}).judge(ctx, begun, nil)
		require.NoError(t, err)
		return found
	}
	assert.Equal(t, kindBegun, judgeWithReaction(store.ReactionPending, "").Kind)
	assert.Nil(t, judgeWithReaction("failed", "it does not render"))
}
