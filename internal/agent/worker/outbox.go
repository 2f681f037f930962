package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/agent/journal"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

// outbox queues results and events for the server. Their content stays in the journal.
//
// One loop sends the front of the queue as a batch, and removes what the server takes. While the server is away it
// repeats the batch. If the server rejects a batch, its items go again one at a time: one that is invalid is dropped,
// or replaced by a failure if it is a result, and one that keeps causing an error moves to the back.
type outbox struct {
	journal *journal.Journal
	server  wire.Server
	grains  func() *value.Dict
	limit   int
	log     *slog.Logger
	wake    chan struct{}

	mu    sync.Mutex
	queue []*item
	// sentGrains is nil until the server has been greeted; nothing is sent before.
	sentGrains *value.Dict
	online     bool
}

type item struct {
	key  string
	size int
	// task is 0 for an event.
	task int64
	// beaconTag is set for an event that a newer one with that tag makes stale.
	beaconTag string
	// left is closed when the item leaves the queue.
	left chan struct{}

	// These belong to the delivery loop.
	alone, replaced bool
	faults          int
}

func newOutbox(in *journal.Journal, options Options) *outbox {
	return &outbox{
		journal: in, server: options.Server, grains: options.Grains, limit: options.MaxResult, log: options.Log,
		wake: make(chan struct{}, 1),
	}
}

func (o *outbox) send(ctx context.Context, event wire.Event) error {
	stored := eventEntry(event)
	key := "event/" + stored.Event.ID
	if event.ID != "" && o.holds(key) {
		return o.journal.Sync()
	}
	added, err := o.add(key, stored)
	if err != nil {
		return fmt.Errorf("the event %s cannot be sent: %w", event.Tag, err)
	}
	if err = o.journal.Sync(); err == nil {
		return nil
	}
	select {
	case <-added.left:
		return nil
	case <-ctx.Done():
	case <-time.After(requestLimit):
	}
	return fmt.Errorf("the event %s is only in memory, since the server is away and the disk refuses it: %w",
		event.Tag, err)
}

// syncUnlessSent puts a result on the disk, unless the server takes it so soon that the fsync can be saved.
func (o *outbox) syncUnlessSent(queued *item) {
	const sendWait = 20 * time.Millisecond
	if queued == nil {
		return
	}
	select {
	case <-queued.left:
	case <-time.After(sendWait):
		_ = o.journal.Sync() // the delivery loop tries again
	}
}

func (o *outbox) add(key string, e entry) (*item, error) {
	encoded, err := json.Marshal(e)
	if err != nil {
		return nil, err
	}
	if e.Event != nil && e.Event.Kind != wire.EventOwnJob && len(encoded) > o.limit {
		return nil, fmt.Errorf("it has %d bytes, and max_result_size is %d", len(encoded), o.limit)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.journal.Put(key, encoded)
	added := o.enqueue(key, e, len(encoded))
	if !o.online && added.beaconTag != "" {
		o.dropStale()
	}
	o.wakeDelivery()
	return added, nil
}

// enqueue queues what is in the journal.
func (o *outbox) enqueue(key string, e entry, size int) *item {
	added := &item{key: key, size: size, left: make(chan struct{})}
	if e.Result != nil {
		added.task = e.Result.Task
	} else if e.Event.Kind == wire.EventBeacon || e.Event.Kind == wire.EventPeriodic {
		added.beaconTag = withoutTime(e.Event.Tag)
	}
	o.queue = append(o.queue, added)
	return added
}

// withoutTime drops the time with which the status beacon ends its tags, and which would make each one new.
func withoutTime(tag string) string {
	stem, last := path.Split(tag)
	if _, err := time.Parse("2006-01-02T15:04:05", last); err == nil {
		return stem
	}
	return tag
}

// dropStale keeps only the latest beacon event per tag, so that an outage does not end in a flood of reactions.
func (o *outbox) dropStale() {
	latest := map[string]*item{}
	for _, queued := range o.queue {
		latest[queued.beaconTag] = queued
	}
	o.removeWhere(func(queued *item) bool { return queued.beaconTag != "" && latest[queued.beaconTag] != queued })
}

func (o *outbox) removeWhere(gone func(*item) bool) {
	var keys []string
	o.queue = slices.DeleteFunc(o.queue, func(queued *item) bool {
		if !gone(queued) {
			return false
		}
		keys = append(keys, queued.key)
		close(queued.left)
		return true
	})
	if len(keys) > 0 {
		o.journal.Delete(keys...)
	}
}

func (o *outbox) remove(items ...*item) {
	gone := make(map[*item]bool, len(items))
	for _, sent := range items {
		gone[sent] = true
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.removeWhere(func(queued *item) bool { return gone[queued] })
}

// open starts delivery, once the server has these grains.
func (o *outbox) open(grains *value.Dict) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.sentGrains, o.online = grains, true
	o.wakeDelivery()
}

func (o *outbox) setOnline(online bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.online = online
	if !online {
		o.dropStale()
	}
}

func (o *outbox) wakeDelivery() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

func (o *outbox) holds(key string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.ContainsFunc(o.queue, func(queued *item) bool { return queued.key == key })
}

func (o *outbox) taskIDs() (ids []int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, queued := range o.queue {
		if queued.task != 0 {
			ids = append(ids, queued.task)
		}
	}
	return ids
}

// awaitEmpty waits until what is queued now has gone, unless the server is known to be away.
func (o *outbox) awaitEmpty(limit time.Duration) {
	o.mu.Lock()
	if !o.online || len(o.queue) == 0 {
		o.mu.Unlock()
		return
	}
	last := o.queue[len(o.queue)-1]
	o.mu.Unlock()
	select {
	case <-last.left:
	case <-time.After(limit):
	}
}
