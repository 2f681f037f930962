package orchestrate

// This file sees to it that a run which waits is looked at again, and costs nothing until then. One River job sleeps
// until the run's next timer. For events, the run's row lists the tags that it awaits, and the servers look for those.

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/brine-sh/brine/store"
)

// lookEvery is the pause before a look that an advance has asked for.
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
			last = a
			a.unshared, a.watching = true, args.Watcher != 0 && a.run.Watcher == args.Watcher
			return nil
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
	if a.lookAgain {
		next = a.run.Now.Add(lookEvery)
	}
	for _, each := range a.steps {
		if each.hasTimer() && (next.IsZero() || each.WakeAt.Before(next)) {
			next = each.WakeAt
		}
	}
	return next
}

// awaitTags returns globs for the events that could move the run on. If one is new, it also asks for one more look: an
// event that commits while this transaction is open is seen neither by it nor by those who search for that tag.
func (a *advance) awaitTags(before *snapshot) []string {
	globs, known := awaitedBy(a.steps), awaitedBy(before.steps)
	if slices.ContainsFunc(globs, func(glob string) bool { return !slices.Contains(known, glob) }) {
		a.tx.Enqueue(WatchArgs{JID: a.run.JID}, nil)
	}
	return globs
}

func awaitedBy(steps []*step) (globs []string) {
	for _, each := range steps {
		if each.Wait != nil {
			globs = append(globs, each.Wait.Pattern)
		} else if len(each.Boots) > 0 {
			globs = append(globs, "salt/minion/*/start")
		}
	}
	slices.Sort(globs)
	return slices.Compact(globs)
}

func (a *advance) awaitLock() {
	if !a.run.Now.Before(a.run.CreatedAt.Add(a.LockTimeout)) {
		cause := fmt.Sprintf("the lock '%s' was not free within lock_timeout, %g s", a.Lock, a.LockTimeout.Seconds())
		a.fault = "no step was run: " + cause
		a.endEarly("Not run, because " + cause)
	}
}
