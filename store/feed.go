package store

import (
	"context"
	"errors"
	"slices"
	"sort"
	"time"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/sys/retry"
)

// All who follow events on one server share one reading of the newest, without their data. Each follower picks from
// those in memory, and reads the data only of what it wants. So one that wants nothing costs the database nothing.

const (
	headsPerRead  = 1000
	eventsPerRead = 200
	// A follower that is further behind than this reads for itself.
	headsKept = 4 * headsPerRead
	// In a flood, followers wake this often and not at every commit.
	feedPace = 50 * time.Millisecond
	// A read of many events stops early once it has this much, so that large ones do not fill the memory.
	bytesPerRead = 1 << 20
)

// feed holds the heads of the events after from, up to through.
type feed struct {
	// turn is a lock whose wait a context can end.
	turn          chan struct{}
	heads         []Event
	from, through int64
	readBegan     time.Time
	// changed closes once there may be more. It is nil if there surely is.
	changed   <-chan struct{}
	stopWatch func()
}

func newFeed() *feed {
	return &feed{turn: make(chan struct{}, 1), stopWatch: func() {}}
}

// isCurrent tells whether the feed holds all that was committed when a follower asked.
func (f *feed) isCurrent(asked time.Time) bool {
	select {
	case <-f.changed:
		return f.readBegan.After(asked)
	default:
		return f.changed != nil && time.Since(f.readBegan) < lookAgainEvery
	}
}

// headsAfter returns the next events after a cursor, without their data, and whether more are known to follow.
func (s *Store) headsAfter(ctx context.Context, seq int64) (heads []Event, more bool, err error) {
	f, asked := s.feed, time.Now()
	select {
	case f.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, false, ctx.Err()
	}
	if seq < f.from {
		<-f.turn
		heads, err = s.readHeads(ctx, seq)
		return heads, len(heads) == headsPerRead, err
	}
	defer func() { <-f.turn }()
	if seq > f.through {
		f.heads, f.from, f.through, f.changed = nil, seq, seq, nil
	}
	if !f.isCurrent(asked) {
		if err := s.readFeed(ctx); err != nil {
			return nil, false, err
		}
	}
	first := sort.Search(len(f.heads), func(i int) bool { return f.heads[i].Seq > seq })
	heads = f.heads[first:]
	if extra := len(f.heads) - headsKept; extra > 0 {
		f.from, f.heads = f.heads[extra-1].Seq, f.heads[extra:]
	}
	return heads, f.changed == nil, nil
}

func (s *Store) readFeed(ctx context.Context) error {
	f := s.feed
	if f.changed != nil {
		if err := retry.Pause(ctx, feedPace-time.Since(f.readBegan)); err != nil {
			return err
		}
	}
	began := time.Now()
	changed, stop := s.Signals.Watch(TopicEvents)
	heads, err := s.readHeads(ctx, f.through)
	if err != nil {
		stop()
		return err
	}
	f.stopWatch()
	f.heads, f.readBegan, f.changed, f.stopWatch = append(f.heads, heads...), began, changed, stop
	if len(heads) > 0 {
		f.through = heads[len(heads)-1].Seq
	}
	if len(heads) == headsPerRead {
		f.changed = nil
	}
	return nil
}

func (s *Store) readHeads(ctx context.Context, after int64) ([]Event, error) {
	return many(ctx, s.db, scanEvent, `SELECT `+eventHeads+` FROM events e WHERE seq > $1 ORDER BY seq LIMIT $2`,
		after, headsPerRead)
}

// EventPage is a part of the events, in commit order. None that commits later can come before them.
type EventPage struct {
	Events []Event
	// Next is the cursor from which to go on, and More says to do so without waiting for a signal.
	Next int64
	More bool
}

// NextEvents returns those of the next events after a cursor that wanted picks. It is given them without their data.
func (s *Store) NextEvents(ctx context.Context, cursor int64, wanted func(Event) (bool, error)) (EventPage, error) {
	heads, more, err := s.headsAfter(ctx, cursor)
	if err != nil {
		return EventPage{}, err
	}
	page := EventPage{Next: cursor, More: more}
	var picked []int64
	for _, head := range heads {
		if len(picked) == eventsPerRead {
			page.More = true
			break
		}
		if wants, err := wanted(head); err != nil {
			return EventPage{}, err
		} else if wants {
			picked = append(picked, head.Seq)
		}
		page.Next = head.Seq
	}
	if len(picked) == 0 {
		return page, nil
	}
	page.Events, err = many(ctx, s.db, scanEvent, `
		SELECT `+eventColumnsWith(`CASE WHEN sum(`+eventSize+`) OVER (ORDER BY seq) - `+eventSize+` < $2 THEN data END`)+`
		FROM events e WHERE seq = ANY ($1) ORDER BY seq`, picked, bytesPerRead)
	if err != nil {
		return EventPage{}, err
	}
	if cut := slices.IndexFunc(page.Events, func(e Event) bool { return e.Data == nil }); cut > 0 {
		page = EventPage{Events: page.Events[:cut], Next: page.Events[cut-1].Seq, More: true}
	}
	return page, nil
}

// FollowEvents passes each event after a cursor whose tag matches a glob to visit, in commit order, until visit is
// done or fails.
func (s *Store) FollowEvents(
	ctx context.Context, cursor int64, tags string, visit func(Event) (done bool, err error),
) error {
	// Kept apart from the database's errors, which Until would ride out.
	var visitErr error
	err := s.Signals.Until(ctx, TopicEvents, func() (bool, error) {
		for {
			page, err := s.NextEvents(ctx, cursor, func(head Event) (bool, error) {
				return glob.Match(tags, head.Tag), nil
			})
			if err != nil {
				return false, err
			}
			for _, event := range page.Events {
				var done bool
				done, visitErr = visit(event)
				if done || visitErr != nil {
					return true, nil
				}
			}
			cursor = page.Next
			if !page.More {
				return false, nil
			}
		}
	})
	return errors.Join(visitErr, err)
}
