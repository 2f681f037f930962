package archive

import (
	"context"
	"errors"
	"time"

	"github.com/brine-sh/brine/internal/host/health"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/store"
)

const (
	firstPause, longestPause = time.Second, time.Minute
	// gatheredBytes ends the gathering of events for one call.
	gatheredBytes = 8 << 20
	// triesAlone is how often an event must fail by itself before it is suspected.
	triesAlone = 3
)

// Feed follows the events from a stored cursor, which moves on only past what its returner has taken.
type Feed struct {
	// Setting is the one that names Returner.
	Setting, Returner string

	store *store.Store
	host  *module.Host
	board *health.Board
	// wants sees an event without its data.
	wants func(store.Event) bool
	give  func(call *module.Call, returner string, events []store.Event) error
	// standIn returns a plain note to give in place of an event that the returner cannot take.
	standIn func(store.Event) store.Event
	// takesMany lets give have several events, of which it would like gather, if they come within gatherFor.
	takesMany bool
	gather    int
	gatherFor time.Duration
}

// Name is unique among the feeds, and the same on every server.
func (f *Feed) Name() string { return f.Setting + " " + f.Returner }

// Run feeds the returner until ctx ends. Only one server should run it at a time.
func (f *Feed) Run(ctx context.Context) {
	f.board.Set(f.Setting, f.Returner, health.Working, nil)
	for {
		if err := f.follow(ctx); ctx.Err() == nil && !store.Unavailable(err) {
			f.fail(err)
		}
		if !retry.Sleep(ctx, firstPause) {
			return
		}
	}
}

func (f *Feed) fail(err error) {
	f.host.Log.Error("a returner failed, so its events wait", "setting", f.Setting, "returner", f.Returner,
		"error", err)
	f.board.Set(f.Setting, f.Returner, health.Failing, err)
}

func (f *Feed) follow(ctx context.Context) error {
	cursor, err := f.store.Cursor(ctx, f.Name())
	for err == nil {
		var events []store.Event
		if events, cursor, err = f.next(ctx, cursor); err == nil {
			err = f.passOn(ctx, events)
		}
		if err == nil {
			err = f.store.MoveCursor(ctx, f.Name(), cursor)
		}
	}
	return err
}

// next waits until the cursor can move, and returns the wanted events up to its new place, masked.
func (f *Feed) next(ctx context.Context, cursor int64) (events []store.Event, next int64, err error) {
	var since time.Time
	next, size := cursor, 0
	wanted := func(head store.Event) (bool, error) { return f.wants(head), nil }
	err = f.store.Signals.Until(ctx, store.TopicEvents, func() (bool, error) {
		for {
			page, err := f.store.NextEvents(ctx, next, wanted)
			if err != nil {
				return false, err
			}
			if len(events) == 0 {
				since = time.Now()
			}
			for _, event := range page.Events {
				events, size = append(events, event), size+store.SizeOf(event.Data)
			}
			next = page.Next
			enough := len(events) == 0 || len(events) >= f.gather || size > gatheredBytes ||
				time.Since(since) >= f.gatherFor
			if done := enough && next != cursor; done || !page.More {
				return done, nil
			}
		}
	})
	if err != nil {
		return nil, 0, err
	}
	pruned, err := f.store.LastPrunedSeq(ctx)
	if err != nil {
		return nil, 0, err
	} else if pruned > cursor {
		f.host.Log.Error("events passed keep_jobs_seconds, and were removed before their returner took them",
			"setting", f.Setting, "returner", f.Returner, "at_most", min(pruned, next)-cursor)
	}
	secrets, err := f.store.Secrets(ctx)
	for i := range events {
		events[i].Data = secrets.Dict(events[i].Data)
	}
	return events, next, err
}

// passOn returns once the returner has taken the events. After a failure it gives them one by one.
func (f *Feed) passOn(ctx context.Context, events []store.Event) error {
	together, failures, pause := f.takesMany, 0, firstPause
	for len(events) > 0 {
		count := 1
		if together {
			count = len(events)
		}
		err := f.try(ctx, events[:count])
		if err != nil && count == 1 && failures+1 >= triesAlone {
			err = f.replace(ctx, events[0], err)
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil:
			if failures > 0 {
				f.host.Log.Info("a returner works again", "setting", f.Setting, "returner", f.Returner)
			}
			f.board.Set(f.Setting, f.Returner, health.Working, nil)
			if err := f.store.MoveCursor(ctx, f.Name(), events[count-1].Seq); err != nil {
				return err
			}
			events, failures, pause = events[count:], 0, firstPause
		case count > 1:
			together = false
		default:
			f.fail(err)
			retry.Sleep(ctx, pause)
			failures, pause = failures+1, min(2*pause, longestPause)
		}
	}
	return nil
}

// replace tells an event that the returner cannot take from a returner that is away. If it takes a stand-in, and then
// fails on the event once more, the event is given up: otherwise anyone's odd hook could stop the feed for good.
func (f *Feed) replace(ctx context.Context, event store.Event, failure error) error {
	if _, missing := errors.AsType[*module.NotAvailableError](failure); missing ||
		f.try(ctx, []store.Event{f.standIn(event)}) != nil {
		return failure
	}
	if err := f.try(ctx, []store.Event{event}); err != nil && ctx.Err() == nil {
		f.host.Log.Error("a returner cannot take an event, and has a note in its place", "setting", f.Setting,
			"returner", f.Returner, "event", event.ID, "tag", event.Tag, "error", err)
	}
	return nil
}

func (f *Feed) try(ctx context.Context, events []store.Event) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	return f.give(module.NewCall(ctx, f.host, module.Job{}), f.Returner, events)
}
