package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/store"
)

const (
	// cursorHeader gives a client that has seen no event yet a place to resume from.
	cursorHeader = "X-Last-Event-ID"
	// An idle stream learns this soon that its token has ended. One that has events to send learns it first.
	recheckEvery = 5 * time.Second
)

// subscription is one client's place in the stream of events.
type subscription struct {
	*API
	who       *auth.Identity
	reader    *auth.Reader
	tags      string
	cursor    int64
	checkedAt time.Time
}

// subscribe begins after the event that the client saw last, or else after the newest.
func (a *API) subscribe(r *http.Request, who *auth.Identity) (*subscription, error) {
	query := r.URL.Query()
	s := &subscription{
		API: a, who: who, reader: a.auth.Reader(who), tags: cmp.Or(query.Get("tag"), "*"), checkedAt: time.Now(),
	}
	if len(s.tags) > store.LongestTag {
		return nil, badField("tag", "'tag' may not be longer than %d bytes", store.LongestTag)
	}
	newest, err := a.store.LastEventSeq(r.Context())
	if err != nil {
		return nil, err
	}
	last := cmp.Or(r.Header.Get("Last-Event-ID"), query.Get("last_event_id"), strconv.FormatInt(newest, 10))
	if s.cursor, err = strconv.ParseInt(last, 10, 64); err != nil || s.cursor < 0 || s.cursor > newest {
		return nil, badField("Last-Event-ID", "%.40q is not an id that this stream has sent", last)
	}
	if pruned, err := a.store.LastPrunedSeq(r.Context()); err != nil {
		return nil, err
	} else if s.cursor < pruned {
		return nil, failure(http.StatusGone, "events after this id are no longer kept; subscribe without it")
	}
	return s, nil
}

// follow passes on the events that the client may see, in commit order, until it goes or its token ends. It calls
// deliver at least every second, if need be with none.
func (s *subscription) follow(ctx context.Context, deliver func([]store.Event) error) error {
	// Kept apart from the database's errors, which Until rides out.
	var deliveryErr error
	err := s.store.Signals.Until(ctx, store.TopicEvents, func() (bool, error) {
		for {
			events, more, err := s.nextMasked(ctx)
			if deliveryErr = deliver(events); deliveryErr != nil {
				return true, nil
			}
			if !more {
				return false, err
			}
		}
	})
	return errors.Join(deliveryErr, err)
}

// nextMasked is next with the secrets masked. If they cannot be, it leaves the cursor where it was.
func (s *subscription) nextMasked(ctx context.Context) ([]store.Event, bool, error) {
	from := s.cursor
	events, more, err := s.next(ctx)
	if err == nil {
		events, err = s.reader.MaskEvents(ctx, events)
	}
	if err != nil {
		s.cursor = from
		return nil, false, err
	}
	return events, more, nil
}

// next moves the cursor only past events that it has judged, so that an outage leaves no gap.
func (s *subscription) next(ctx context.Context) (visible []store.Event, more bool, err error) {
	page, err := s.store.NextEvents(ctx, s.cursor, func(head store.Event) (bool, error) {
		if !glob.Match(s.tags, head.Tag) {
			return false, nil
		}
		return s.reader.SeesEvent(ctx, head)
	})
	if err != nil {
		return nil, false, err
	}
	if len(page.Events) > 0 || time.Since(s.checkedAt) > recheckEvery {
		if err := s.auth.Recheck(ctx, s.who); err != nil {
			return nil, false, err
		}
		s.checkedAt = time.Now()
	}
	s.cursor = page.Next
	return page.Events, page.More, nil
}

// ended logs why a stream ended, unless that is in the normal run of things.
func (a *API) ended(r *http.Request, err error) {
	if err != nil && !errors.Is(err, errClientGone) {
		a.explain(r, err)
	}
}

func eventJSON(event store.Event) ([]byte, error) {
	return toJSON(value.DictOf("tag", event.Tag, "data", event.Data, "id", event.ID))
}

func (a *API) streamEvents(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	events, err := a.subscribe(r, who)
	if err != nil {
		return err
	}
	w.Header().Set(cursorHeader, strconv.FormatInt(events.cursor, 10))
	out := a.beginStream(w, "text/event-stream")
	if err = out.send([]byte("retry: 400\n")); err == nil {
		err = events.follow(r.Context(), func(batch []store.Event) error { return sendEvents(out, batch) })
	}
	a.ended(r, err)
	return nil
}

func sendEvents(out *outlet, events []store.Event) error {
	if len(events) == 0 {
		// With no blank line after it, this comment is not taken for an event even by careless clients.
		return out.keepAlive(":\n")
	}
	var text []byte
	for _, event := range events {
		data, err := eventJSON(event)
		if err != nil {
			return err
		}
		text = fmt.Appendf(text, "id: %d\ntag: %s\ndata: %s\n\n", event.Seq, event.Tag, data)
	}
	return out.send(text)
}

func (a *API) showEvent(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	reader := a.auth.Reader(who)
	event, err := reader.Event(r.Context(), pathValue(r, "id"))
	if errors.Is(err, store.ErrNotFound) {
		return failure(http.StatusNotFound, "there is no event with this id")
	} else if err != nil {
		return err
	}
	reactions, err := reader.Reactions(r.Context(), event)
	if err != nil {
		return err
	}
	shown := value.DictOf("id", event.ID, "tag", event.Tag, "origin", event.Origin, "time", timestamp(&event.HappenedAt))
	if event.Data != nil {
		shown.Set("data", event.Data)
	}
	if event.CauseJID != "" {
		shown.Set("cause_jid", event.CauseJID)
	}
	shown.Set("reactions", describeReactions(reactions))
	return a.reply(w, r, http.StatusOK, shown)
}

func describeReactions(reactions []store.Reaction) *value.List {
	described := value.NewList()
	for _, reaction := range reactions {
		described.Append(value.DictOf("sls", reaction.SLS, "status", reaction.Status, "error", reaction.Error,
			"failed", reaction.Failed(), "jids", value.From(reaction.JIDs)))
	}
	return described
}
