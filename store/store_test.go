package store_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/testkit/testdb"
	"github.com/brine-sh/brine/store"
)

func open(t *testing.T, url string) *store.Store {
	t.Helper()
	db, err := store.Open(t.Context(), url, store.Options{}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(db.Close)
	return db
}

func eventsAfter(t *testing.T, db *store.Store, cursor int64) (events []store.Event) {
	t.Helper()
	for page := (store.EventPage{Next: cursor, More: true}); page.More; {
		var err error
		page, err = db.NextEvents(t.Context(), page.Next, func(store.Event) (bool, error) { return true, nil })
		require.NoError(t, err)
		events = append(events, page.Events...)
	}
	return events
}

func hook(tag string, keys ...store.DeliveryKey) store.Delivery {
	return store.Delivery{Event: store.NewEvent{Tag: tag, Origin: store.OriginHook}, Keys: keys}
}

func TestServersThatStartTogetherAllMigrate(t *testing.T) {
	url := testdb.New(t)
	var starting sync.WaitGroup
	for range 3 {
		starting.Go(func() {
			db, err := store.Open(t.Context(), url, store.Options{}, slog.New(slog.DiscardHandler))
			if assert.NoError(t, err) {
				db.Close()
			}
		})
	}
	starting.Wait()
}

func TestANewerDatabaseIsRefused(t *testing.T) {
	url := testdb.New(t)
	_, err := open(t, url).Pool().Exec(t.Context(), `INSERT INTO brine_migrations (name) VALUES ('9999_future.sql')`)
	require.NoError(t, err)
	_, err = store.Open(t.Context(), url, store.Options{}, slog.New(slog.DiscardHandler))
	require.ErrorContains(t, err, "newer than this brine, which does not know 9999_future.sql")
}

func TestAnEventComesBackAsItWent(t *testing.T) {
	db := open(t, testdb.New(t))
	post, err := value.FromJSON([]byte(`{"z": "a\u0000b", "a": 12345678901234567890123, "f": 1.0, "$brine:text": 1}`))
	require.NoError(t, err)
	data := value.DictOf("post", post, "raw", "\xff\xfe", 7, []byte{0, 1})
	delivered, err := db.Deliver(t.Context(), store.Delivery{
		Event: store.NewEvent{Tag: "odd", Data: data, Origin: store.OriginHook},
	})
	require.NoError(t, err)
	event, err := db.Event(t.Context(), delivered.EventID)
	require.NoError(t, err)
	_, stamped := event.Data.Delete("_stamp")
	assert.True(t, stamped)
	assert.Equal(t, value.Repr(data), value.Repr(event.Data))
}

func TestRepeatedDeliveriesMakeOneEventAcrossServers(t *testing.T) {
	url := testdb.New(t)
	servers := []*store.Store{open(t, url), open(t, url)}
	key := store.DeliveryKey{Scope: "deploy", Key: "run-1", BodyHash: []byte("body")}
	outcomes := make([]store.Delivered, 40)
	var sending sync.WaitGroup
	for i := range outcomes {
		sending.Go(func() {
			var err error
			outcomes[i], err = servers[i%2].Deliver(t.Context(), hook("deploy", key))
			assert.NoError(t, err)
		})
	}
	sending.Wait()
	events := eventsAfter(t, servers[0], 0)
	require.Len(t, events, 1)
	for _, outcome := range outcomes {
		assert.Equal(t, events[0].ID, outcome.EventID)
		assert.False(t, outcome.Conflict)
	}

	key.BodyHash = []byte("another body")
	outcome, err := servers[0].Deliver(t.Context(), hook("deploy", key))
	require.NoError(t, err)
	assert.True(t, outcome.Conflict)

	key.Scope = "another hook"
	outcome, err = servers[0].Deliver(t.Context(), hook("other", key))
	require.NoError(t, err)
	assert.False(t, outcome.Repeated)
}

func TestANewKeyOnARepeatNamesTheFirstEvent(t *testing.T) {
	db := open(t, testdb.New(t))
	key := func(name string) store.DeliveryKey { return store.DeliveryKey{Scope: "github", Key: name} }
	first, err := db.Deliver(t.Context(), hook("push", key("id 1"), key("body")))
	require.NoError(t, err)
	for _, keys := range [][]store.DeliveryKey{{key("id 2"), key("body")}, {key("id 2")}} {
		repeat, err := db.Deliver(t.Context(), hook("push", keys...))
		require.NoError(t, err)
		assert.Equal(t, store.Delivered{EventID: first.EventID, Repeated: true}, repeat)
	}
}

func TestTheCursorSkipsNoEventOfAnOverlappingTransaction(t *testing.T) {
	db := open(t, testdb.New(t))
	emitted, proceed, ended := make(chan struct{}), make(chan struct{}), make(chan error)
	go func() {
		ended <- db.Write(t.Context(), func(tx *store.Tx) error {
			tx.Emit(store.NewEvent{Tag: "slow", Origin: store.OriginServer})
			_, err := tx.LastEventSeq(t.Context())
			close(emitted)
			<-proceed
			return err
		})
	}()
	<-emitted
	_, err := db.Deliver(t.Context(), hook("quick"))
	require.NoError(t, err)
	cursor, err := db.LastEventSeq(t.Context())
	require.NoError(t, err)
	close(proceed)
	require.NoError(t, <-ended)
	later := eventsAfter(t, db, cursor)
	require.Len(t, later, 1)
	assert.Equal(t, "slow", later[0].Tag)
}

func TestAFollowerOnAnotherServerSeesEveryEventOnce(t *testing.T) {
	url := testdb.New(t)
	writers, reader := []*store.Store{open(t, url), open(t, url)}, open(t, url)
	const count = 300
	var sending sync.WaitGroup
	defer sending.Wait()
	for i := range count {
		sending.Go(func() {
			_, err := writers[i%2].Deliver(t.Context(), hook(fmt.Sprint(i)))
			assert.NoError(t, err)
		})
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	seen := map[string]bool{}
	require.NoError(t, reader.FollowEvents(ctx, 0, "*", func(event store.Event) (bool, error) {
		assert.False(t, seen[event.Tag])
		seen[event.Tag] = true
		return len(seen) == count, nil
	}))
}

func TestAFailedTransactionStoresNothing(t *testing.T) {
	db := open(t, testdb.New(t))
	for _, fail := range []func() error{func() error { return errors.New("no") }, func() error { panic("no") }} {
		require.ErrorContains(t, db.Write(t.Context(), func(tx *store.Tx) error {
			tx.Emit(store.NewEvent{Tag: "lost", Origin: store.OriginServer})
			_, err := tx.FirstAnswer(t.Context(), store.DeliveryKey{Key: "k"}, "lost")
			require.NoError(t, err)
			return fail()
		}), "no")
	}
	outcome, err := db.Deliver(t.Context(), hook("kept", store.DeliveryKey{Key: "k"}))
	require.NoError(t, err)
	assert.False(t, outcome.Repeated)
	events := eventsAfter(t, db, 0)
	assert.Len(t, events, 1)
}

func TestOneBadInputFailsAloneInASharedCommit(t *testing.T) {
	db := open(t, testdb.New(t))
	failures := make([]error, 50)
	var sending sync.WaitGroup
	for i := range failures {
		sending.Go(func() {
			delivery := hook("fine")
			if i%10 == 5 {
				delivery.Event.Tag = "a\x00b"
			}
			_, failures[i] = db.Deliver(t.Context(), delivery)
		})
	}
	sending.Wait()
	for i, err := range failures {
		assert.Equal(t, i%10 == 5, store.BadData(err), "%d: %v", i, err)
		assert.Equal(t, i%10 == 5, err != nil)
	}
	events := eventsAfter(t, db, 0)
	assert.Len(t, events, 45)
}

func TestALockIsFreedWithItsServer(t *testing.T) {
	url := testdb.New(t)
	holder, err := store.Open(t.Context(), url, store.Options{}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	other := open(t, url)
	taken, err := holder.Locks.Try("tag")
	require.NoError(t, err)
	require.True(t, taken)
	taken, err = other.Locks.Try("tag")
	require.NoError(t, err)
	require.False(t, taken)
	holder.Close()
	require.Eventually(t, func() bool {
		taken, _ := other.Locks.Try("tag")
		return taken
	}, time.Minute, 5*time.Millisecond)
}

func TestTransactionsThatReadThroughThePoolDoNotStarve(t *testing.T) {
	db := open(t, testdb.New(t))
	ctx, cancel := context.WithTimeout(t.Context(), 25*time.Second)
	defer cancel()
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() {
			assert.NoError(t, db.Write(ctx, func(tx *store.Tx) error {
				// The others queue for this lock, each with a connection.
				if _, err := tx.LockKeys(ctx, nil); err != nil {
					return err
				}
				_, err := db.AgentsSince(ctx, 0)
				return err
			}))
		})
	}
	writers.Wait()
}

func TestASignalReachesAServerThatHasRegistered(t *testing.T) {
	url := testdb.New(t)
	writer, reader := open(t, url), open(t, url)
	for _, db := range []*store.Store{writer, reader} {
		_, err := db.Heartbeat(t.Context(), "server/"+db.ServerID)
		require.NoError(t, err)
	}
	assert.True(t, writer.Alone())
	assert.False(t, reader.Alone())
	// One wake may come from the start of listening, so only a later one counts.
	for range 2 {
		changed, stop := reader.Signals.Watch(store.TopicEvents)
		_, err := writer.Deliver(t.Context(), hook("news"))
		require.NoError(t, err)
		<-changed
		stop()
	}
}

func TestOnlyTheDatabasesOwnFaultsAreOutages(t *testing.T) {
	db := open(t, testdb.New(t))
	_, noFile := os.Open(filepath.Join(t.TempDir(), "absent"))
	for _, other := range []error{noFile, io.EOF, context.DeadlineExceeded} {
		err := db.Write(t.Context(), func(*store.Tx) error { return other })
		require.ErrorIs(t, err, other)
		assert.False(t, store.Unavailable(err), "%v", other)
	}

	err := db.Write(t.Context(), func(tx *store.Tx) error {
		_, err := tx.Vitals(t.Context())
		require.NoError(t, err)
		_, err = db.Pool().Exec(t.Context(),
			`SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction'`)
		require.NoError(t, err)
		_, err = tx.Vitals(t.Context())
		return fmt.Errorf("in a template: %w", err)
	})
	assert.True(t, store.Unavailable(err), "%v", err)
}
