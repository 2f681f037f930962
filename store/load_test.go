package store_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/testkit/testdb"
	"github.com/brine-sh/brine/store"
)

func emit(t *testing.T, db *store.Store, count int, event store.NewEvent) {
	t.Helper()
	require.NoError(t, db.Write(t.Context(), func(tx *store.Tx) error {
		for range count {
			tx.Emit(event)
		}
		return nil
	}))
}

func sized(tag string, size int) store.NewEvent {
	return store.NewEvent{Tag: tag, Data: value.DictOf("text", strings.Repeat("x", size))}
}

func TestPendingReactionsLeaveLargeEventsUnreadAndSettleOnce(t *testing.T) {
	db := open(t, testdb.New(t))
	db.UseRules(store.Rules{{Pattern: "*", SLS: "a.sls", Options: "{}"}})
	for _, size := range []int{1, 1 << 20, 3} {
		emit(t, db, 1, sized("a", size))
	}
	pending, err := db.PendingReactions(t.Context(), "a", 100)
	require.NoError(t, err)
	require.Len(t, pending, 3)
	assert.Nil(t, pending[1].Event.Data)
	assert.Equal(t, "xxx", pending[2].Event.Data.GetString("text"))
	for i := range pending {
		pending[i].Status = store.ReactionEmpty
	}
	settle := func(tx *store.Tx) error { return tx.SettleReactions(t.Context(), pending) }
	require.NoError(t, db.Write(t.Context(), settle))
	require.ErrorIs(t, db.Write(t.Context(), settle), store.ErrAlreadySettled)
}

func TestTheBacklogIsSharedBySenderAndFile(t *testing.T) {
	db := open(t, testdb.New(t))
	db.UseRules(store.Rules{
		{Pattern: "slow/*", SLS: "slow.sls", Options: "{}"}, {Pattern: "deploy", SLS: "deploy.sls", Options: "{}"},
	})
	emit(t, db, 2, store.NewEvent{Tag: "slow/2", Agent: "noisy"})
	emit(t, db, 1, store.NewEvent{Tag: "slow/1", Agent: "noisy"})
	emit(t, db, 2, store.NewEvent{Tag: "slow/1", Sender: "user ana"})
	ready, err := db.ReadBacklog(t.Context(), 3)
	require.NoError(t, err)
	noisy := store.AgentSender("noisy")
	assert.Equal(t, []store.PendingTag{{Tag: "slow/2", Sender: noisy}, {Tag: "slow/1", Sender: noisy}}, ready)
	assert.Equal(t, "slow.sls", db.FullShare(noisy, "slow/3"))
	assert.Empty(t, db.FullShare(noisy, "deploy"))
	assert.Empty(t, db.FullShare("user ana", "slow/1"))
}

func TestFollowersShareOneReading(t *testing.T) {
	db := open(t, testdb.New(t))
	emit(t, db, 300, sized("noise", 10))
	before := db.Pool().Stat().AcquireCount()
	const followers = 50
	var following sync.WaitGroup
	for range followers {
		following.Go(func() {
			page, err := db.NextEvents(t.Context(), 0, func(store.Event) (bool, error) { return false, nil })
			assert.NoError(t, err)
			assert.Equal(t, store.EventPage{Next: 300}, page)
		})
	}
	following.Wait()
	assert.Less(t, db.Pool().Stat().AcquireCount()-before, int64(followers/5))
}

func TestFollowersAtAnyCursorGetEveryEventInBoundedPages(t *testing.T) {
	db := open(t, testdb.New(t))
	emit(t, db, 5500, sized("small", 1))
	emit(t, db, 5, sized("large", 700<<10))
	// The second is behind what the first has left in memory, and the last is behind everything.
	for _, cursor := range []int64{100, 1000, 5400, 0} {
		events := eventsAfter(t, db, cursor)
		require.Len(t, events, int(5505-cursor))
		for i, event := range events {
			require.Equal(t, cursor+int64(i)+1, event.Seq)
			require.NotNil(t, event.Data)
		}
	}
	page, err := db.NextEvents(t.Context(), 5500, func(store.Event) (bool, error) { return true, nil })
	require.NoError(t, err)
	assert.Len(t, page.Events, 2)
	assert.True(t, page.More)
}

func TestAnOutageIsSeenThroughCodeThatHidesIt(t *testing.T) {
	url := testdb.New(t)
	db, other := open(t, url), open(t, url)
	ctx, outage := store.WatchOutage(t.Context())
	_, err := db.Event(ctx, store.NewID())
	require.ErrorIs(t, err, store.ErrNotFound)
	expired, cancel := context.WithTimeout(ctx, 0)
	defer cancel()
	_, err = db.LastEventSeq(expired)
	require.Error(t, err)
	require.NoError(t, outage())

	_ = db.Write(ctx, func(tx *store.Tx) error {
		_, err := other.Pool().Exec(ctx, fmt.Sprintf(
			`SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE application_name = 'brine %s'`,
			db.ServerID))
		require.NoError(t, err)
		_, _ = tx.LastEventSeq(ctx)
		return nil
	})
	assert.True(t, store.Unavailable(outage()))
}
