package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/brine-sh/brine/internal/core/orchestrate/plan"
	"github.com/brine-sh/brine/store"
)

// A run that waits for events or for a new boot looks this often.
const lookEvery = 200 * time.Millisecond

// WatchArgs is the River job that moves a run on when its time comes.
type WatchArgs struct {
	JID string `json:"jid"`
	// Watcher is the run's when the job was made. Any other value asks for one look.
	Watcher int64 `json:"watcher"`
}

// Kind implements river.JobArgs.
func (WatchArgs) Kind() string { return "advance_run" }

// Watch moves a run on, and says how soon to do so again, if at all.
func (o *Orchestrator) Watch(ctx context.Context, args WatchArgs) (after time.Duration, again bool, err error) {
	var last *advance
	err = o.Store.Write(ctx, func(tx *store.Tx) error {
		return o.update(ctx, tx, args.JID, func(a *advance) error {
			last, a.watching = a, args.Watcher != 0 && a.run.Watcher == args.Watcher
			return a.seeBoots()
		})
	})
	if errors.Is(err, errNoOpenRun) {
		return 0, false, nil
	}
	if err != nil || !last.watching || last.run.WakeAt == nil {
		return 0, false, err
	}
	return last.run.WakeAt.Sub(last.run.Now), true, nil
}

// setTimer sees to it that a River job comes no later than the run's next timer.
func (a *advance) setTimer() {
	next := a.nextTimer()
	switch {
	case next.IsZero():
		a.run.WakeAt, a.run.Watcher = nil, 0
	case a.watching:
		a.run.WakeAt = &next
	case a.run.WakeAt == nil || next.Before(*a.run.WakeAt):
		a.run.WakeAt, a.run.Watcher = &next, rand.Int64()|1
		a.tx.Enqueue(WatchArgs{JID: a.run.JID, Watcher: a.run.Watcher}, nil)
	}
}

func (a *advance) nextTimer() (next time.Time) {
	if a.run.Ended {
		return next
	} else if !a.run.Admitted {
		return a.run.CreatedAt.Add(a.LockTimeout)
	}
	for _, each := range a.steps {
		at := each.WakeAt
		if each.Wait != nil || each.Boots != nil {
			at = a.run.Now.Add(lookEvery)
		}
		if each.Phase == plan.Running && !at.IsZero() && (next.IsZero() || at.Before(next)) {
			next = at
		}
	}
	return next
}

func (a *advance) awaitLock() {
	if !a.run.Now.Before(a.run.CreatedAt.Add(a.LockTimeout)) {
		a.run.Ended = true
		a.fault = fmt.Sprintf("no step was run: the lock '%s' was not free within lock_timeout, %g s", a.Lock, a.LockTimeout.Seconds())
	}
}
