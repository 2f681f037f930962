package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/engine"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/store"
)

// storePatience is how long custom code waits for the database, or for room in its share of the backlog.
const storePatience = 5 * time.Minute

// FireEvent implements python.Bus. It waits out an outage or a full share, which slows a source to the reactor's pace.
func (s *Service) FireEvent(call *module.Call, tag string, data *value.Dict) error {
	if err := store.CheckTag(tag); err != nil {
		return err
	}
	delivery := store.Delivery{
		Event: store.NewEvent{
			Tag: tag, Data: data, Origin: store.OriginServer, Sender: "python " + call.Job.User, CauseJID: call.Job.JID,
		},
		Keys: []store.DeliveryKey{{Scope: "python", Key: store.NewID()}},
		Then: func(tx *store.Tx, event store.NewEvent) { tx.KeepMasked(event.Data) },
	}
	return retryWhileBusy(call.Context, func() error {
		if file := s.Store.FullShare(delivery.Event.Sender, tag); file != "" {
			return fmt.Errorf("%w for %s", errShareFull, file)
		}
		if err := engine.Confirm(call.Context); err != nil {
			return err
		}
		_, err := s.Store.Deliver(call.Context, delivery)
		return err
	})
}

var errShareFull = errors.New("this sender's pending reactions have reached max_backlog")

func retryWhileBusy(ctx context.Context, try func() error) error {
	var backoff retry.Backoff
	for deadline := time.Now().Add(storePatience); ; {
		err := try()
		busy := store.Unavailable(err) || errors.Is(err, errShareFull)
		if !busy || time.Now().After(deadline) || !backoff.Wait(ctx) {
			return err
		}
	}
}

// EventCursor implements python.Bus.
func (s *Service) EventCursor(call *module.Call) (int, error) {
	var cursor int64
	err := retryWhileBusy(call.Context, func() (err error) {
		cursor, err = s.Store.LastEventSeq(call.Context)
		return err
	})
	return int(cursor), err
}

// NextEvents implements python.Bus. Secrets are masked as in GET /events, since most listeners pass events on.
func (s *Service) NextEvents(call *module.Call, cursor int, wait time.Duration) (*value.List, int, error) {
	// The wait does not bound the reads, so that one of no length still gives what is there.
	waiting, stop := context.WithTimeout(call.Context, max(wait, time.Millisecond))
	defer stop()
	events, next := value.NewList(), int64(cursor)
	read := func() (done bool, err error) {
		page, err := s.Store.NextEvents(call.Context, next, func(store.Event) (bool, error) { return true, nil })
		if err != nil || len(page.Events) == 0 {
			return false, err
		}
		secrets, err := s.Store.Secrets(call.Context)
		if err != nil {
			return false, err
		}
		for _, event := range page.Events {
			event.Data = secrets.Dict(event.Data)
			events.Append(markEvent(event))
		}
		next = page.Next
		return true, nil
	}
	done, err := read()
	if !done && (err == nil || store.Unavailable(err)) {
		err = s.Store.Signals.Until(waiting, store.TopicEvents, read)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = context.Cause(call.Context)
	}
	return events, int(next), err
}

// markEvent marks an event's text as a reactor sees it. Of a job's event it marks only the return: the arguments may be
// the listener's own, and its next command of the same text would be refused.
func markEvent(event store.Event) *value.Dict {
	if event.Origin != store.OriginJob {
		return value.DictOf("tag", value.MarkAll(event.Tag), "data", value.MarkAll(event.Data))
	}
	if returned, has := event.Data.Lookup("return"); has {
		event.Data.Set("return", value.MarkFrom(value.FromMachine, returned))
	}
	return value.DictOf("tag", event.Tag, "data", event.Data)
}

// ResolveTarget implements python.Bus.
func (s *Service) ResolveTarget(
	call *module.Call, target any, targetType, delimiter string,
) (agents, missing []string, err error) {
	matches, err := s.Roster.Resolve(call.Context, roster.Query{Target: target, Type: targetType, Delimiter: delimiter})
	return matches.IDs(), matches.Missing, err
}
