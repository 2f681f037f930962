package jobs

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/brine-sh/brine/internal/core/reactor"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/store"
)

// This file decides who drains a tag's pending reactions, and when. Tags wait in lanes, one for each set of rules, and
// a lane has a few places for workers, so slow templates hold up only their own rule. A worker takes turns at the
// lane's tags until it is empty. There are two kinds:
//
//   - The shortcut starts as soon as an event commits, but only in a lane whose templates have been quick, and it
//     stays only a moment.
//   - A River job does all the rest. One commits with each event, and so outlives a crash.
//
// Twice a second, a sweep gives a River job to whatever is ready and has no worker: a debounced reaction whose time has
// come, or a lane that was in the memory of a server that died.

const (
	placesInLane = 4
	// Enough for this many lanes to be full of slow templates at once. The shortcut needs none of them.
	reactWorkers = 64 * placesInLane
	// Quick work does not wait for River, so its poll need not be quick.
	reactPoll = 250 * time.Millisecond
	// shortcutTime is how long the shortcut stays, and the length from which a turn is slow.
	shortcutTime = time.Second
	// A slow turn closes its lane to the shortcut for this long.
	slowFor       = time.Minute
	riverTime     = 10 * time.Second
	shortestPause = 20 * time.Millisecond
	longestPause  = 500 * time.Millisecond
	faultPause    = 5 * time.Second
	sweepEvery    = 500 * time.Millisecond
	// A sweep of a huge backlog is followed by this many times as long a rest.
	sweepRest = 4
)

// Drains is the River worker for reactions, with its shortcut and its sweep.
type Drains struct {
	river.WorkerDefaults[store.ReactArgs]
	Store   *store.Store
	Reactor *reactor.Reactor
	// MaxBacklog is how many reactions of one file a sender may have pending.
	MaxBacklog int
	Log        *slog.Logger

	lanes lanes
}

// Timeout implements river.Worker. It lets a turn end by its own limits, or a slow one would be begun for ever.
func (d *Drains) Timeout(*river.Job[store.ReactArgs]) time.Duration {
	return riverTime + d.Reactor.TurnTimeout() + faultPause
}

// Work implements river.Worker. A job that finds its lane fully staffed leaves its tag to those workers.
func (d *Drains) Work(ctx context.Context, job *river.Job[store.ReactArgs]) error {
	lane := d.add(store.PendingTag(job.Args))
	if d.lanes.enter(lane, false) && !d.work(ctx, lane, riverTime) {
		return river.JobSnooze(0)
	}
	return nil
}

// Run takes the shortcut and sweeps, until ctx ends.
func (d *Drains) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() {
		for range retry.Every(ctx, sweepEvery) {
			began := time.Now()
			err := d.sweep(ctx)
			if err == nil {
				_ = retry.Pause(ctx, sweepRest*time.Since(began))
			} else if ctx.Err() == nil && !store.Unavailable(err) {
				d.Log.Error("the pending reactions cannot be looked over", "cause", err)
			}
		}
	})
	for {
		select {
		case <-ctx.Done():
			return
		case tag := <-d.Store.NewlyPending():
			if lane := d.add(tag); d.lanes.enter(lane, true) {
				running.Go(func() {
					if !d.work(ctx, lane, shortcutTime) {
						_ = d.callRiver(ctx) // The next sweep does so again.
					}
				})
			}
		}
	}
}

// add puts a tag in line, and returns the name of its lane.
func (d *Drains) add(tag store.PendingTag) (lane string) {
	for _, rule := range d.Store.Rules().Match(tag.Tag) {
		lane += rule.Pattern + "\n" + rule.SLS + "\n"
	}
	d.lanes.add(lane, tag)
	return lane
}

func (d *Drains) sweep(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	ready, err := d.Store.ReadBacklog(ctx, d.MaxBacklog)
	if err != nil {
		return err
	}
	for _, tag := range ready {
		d.add(tag)
	}
	return d.callRiver(ctx)
}

// callRiver asks for a River job for each free place in a lane where tags wait.
func (d *Drains) callRiver(ctx context.Context) error {
	wanted := d.lanes.vacancies()
	if len(wanted) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	return d.Store.Write(ctx, func(tx *store.Tx) error {
		for _, tag := range wanted {
			tx.Enqueue(store.ReactArgs(tag), nil)
		}
		return nil
	})
}

// work takes turns at a lane's tags for so long, and then leaves its place. It tells whether the lane was empty.
func (d *Drains) work(ctx context.Context, lane string, stay time.Duration) (emptied bool) {
	var pause time.Duration
	for until := time.Now().Add(stay); ; {
		tag, found, left := d.lanes.next(lane, ctx.Err() == nil && time.Now().Before(until))
		if !found {
			return left == 0
		}
		began := time.Now()
		more, err := d.turn(ctx, tag.Tag)
		slow := err == nil && time.Since(began) > shortcutTime
		pause = d.pauseAfter(ctx, tag.Tag, err, pause)
		if pause > 0 {
			_ = retry.Pause(ctx, pause)
		}
		d.lanes.finish(lane, tag, more || err != nil, slow)
	}
}

// turn takes the tag's lock among servers, which only spares two of them rendering the same reactions.
func (d *Drains) turn(ctx context.Context, tag string) (more bool, err error) {
	if lock := "brine tag " + tag; !d.Store.Alone() {
		if taken, err := d.Store.Locks.Try(lock); err != nil {
			return false, err
		} else if !taken {
			return false, reactor.ErrBusy
		}
		defer d.Store.Locks.Release(lock)
	}
	return d.Reactor.Drain(ctx, tag)
}

// pauseAfter returns how long a worker rests after a turn. That doubles while it finds others ahead, or no database.
func (d *Drains) pauseAfter(ctx context.Context, tag string, err error, last time.Duration) time.Duration {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, reactor.ErrBusy) || store.Unavailable(err) || ctx.Err() != nil:
		return min(max(2*last, shortestPause), longestPause)
	}
	d.Log.Error("a tag's reactions could not be settled, and will be tried again", "tag", tag, "cause", err)
	return faultPause
}
