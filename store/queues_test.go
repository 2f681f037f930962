package store_test

import (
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

func addToQueue(t *testing.T, db *store.Store, queue string, items ...any) (added int, err error) {
	err = db.Write(t.Context(), func(tx *store.Tx) (err error) {
		added, err = tx.AddToQueue(t.Context(), queue, items)
		return err
	})
	return added, err
}

func popQueue(t *testing.T, db *store.Store, queue string, limit int) (items []any) {
	assert.NoError(t, db.Write(t.Context(), func(tx *store.Tx) (err error) {
		items, err = tx.PopQueue(t.Context(), queue, limit)
		return err
	}))
	return items
}

func TestServersPopEachItemOnce(t *testing.T) {
	url := testdb.New(t)
	servers := []*store.Store{open(t, url), open(t, url)}
	var mutex sync.Mutex
	var workers sync.WaitGroup
	var inserted, popped []any
	for worker := range 6 {
		workers.Go(func() {
			for i := range 10 {
				item, db := fmt.Sprint(worker, "-", i), servers[worker%2]
				_, err := addToQueue(t, db, "q", item)
				assert.NoError(t, err)
				taken := popQueue(t, db, "q", 1)
				mutex.Lock()
				inserted, popped = append(inserted, item), append(popped, taken...)
				mutex.Unlock()
			}
		})
	}
	workers.Wait()
	assert.ElementsMatch(t, inserted, popped)
	length, err := servers[0].QueueLength(t.Context(), "q")
	require.NoError(t, err)
	assert.Zero(t, length)
}

func TestAQueueKeepsOrderAndMarksWithinItsLimits(t *testing.T) {
	db := open(t, testdb.New(t))
	sent := value.Marked("b\x00", value.Raw)
	added, err := addToQueue(t, db, "q", "z", sent, "b\x00", 1, "z")
	require.NoError(t, err)
	assert.Equal(t, 3, added)
	_, err = addToQueue(t, db, "q", "small", strings.Repeat("x", store.MostQueuedBytes))
	require.ErrorContains(t, err, "the queue 'q' is full")
	assert.Equal(t, []any{"z", sent, 1}, popQueue(t, db, "q", 10))

	require.NoError(t, db.Write(t.Context(), func(tx *store.Tx) (err error) {
		for i := 0; i < store.MostQueues && err == nil; i++ {
			_, err = tx.AddToQueue(t.Context(), fmt.Sprint(i), []any{"item"})
		}
		return err
	}), "the emptied queue makes room")
	_, err = addToQueue(t, db, "one more", "item")
	assert.ErrorContains(t, err, "no more than 1000 queues")
}
