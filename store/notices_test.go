package store_test

import (
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/testkit/testdb"
	"github.com/brine-sh/brine/store"
)

func TestAFloodOfNoticesHoldsUpNoOther(t *testing.T) {
	options := store.Options{Notices: map[string]bool{store.NoticeFailed: true}}
	db, err := store.Open(t.Context(), testdb.New(t), options, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(db.Close)
	for _, tag := range []string{"flood/1", "flood/2", "flood/3", "deploy"} {
		event, err := db.Deliver(t.Context(), hook(tag))
		require.NoError(t, err)
		require.NoError(t, db.Write(t.Context(), func(tx *store.Tx) error {
			failed := store.NewNotice{Kind: store.NoticeFailed, About: tag, Chain: event.EventID}
			tx.Notice(failed, failed, store.NewNotice{Kind: store.NoticeEnded, About: "unwanted"})
			return nil
		}))
	}
	due, err := db.DueNotices(t.Context(), 3)
	require.NoError(t, err)
	require.Len(t, due, 3)
	assert.Equal(t, []string{"flood/1", "flood/1", "deploy"}, []string{due[0].About, due[1].About, due[2].About})

	settle := func(tx *store.Tx) error {
		_, err := tx.SettleNotices(t.Context(), []int64{due[0].ID})
		return err
	}
	require.NoError(t, db.Write(t.Context(), settle))
	require.ErrorIs(t, db.Write(t.Context(), settle), store.ErrAlreadySettled)
	left, err := db.DueNotices(t.Context(), 100)
	require.NoError(t, err)
	assert.Len(t, left, 7)
	assert.False(t, slices.ContainsFunc(left, func(n store.Notice) bool { return n.About == "unwanted" }))
}

func TestPruningGivesUpOnWhatNobodyDelivers(t *testing.T) {
	db := open(t, testdb.New(t))
	require.NoError(t, db.Write(t.Context(), func(tx *store.Tx) error {
		for id, left := range map[string]time.Duration{"abandoned": -24 * time.Hour, "fresh": time.Hour} {
			tx.InsertMessage(store.Message{ID: id, Body: `{"summary": "hi"}`, Status: store.MessagePending, TimeLeft: left})
		}
		return nil
	}))
	_, err := db.PruneMessages(t.Context(), time.Now().Add(-time.Hour), 10)
	require.NoError(t, err)
	undelivered, err := db.Undelivered(t.Context(), time.Hour)
	require.NoError(t, err)
	require.Len(t, undelivered, 1)
	assert.Equal(t, store.MessageGivenUp, undelivered[0].Status)
	removed, err := db.PruneMessages(t.Context(), time.Now().Add(time.Hour), 10)
	require.NoError(t, err)
	assert.Equal(t, 1, removed)
}
