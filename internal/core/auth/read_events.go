package auth

import (
	"context"
	"fmt"
	"time"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/store"
)

// ErrNotYourEvent refuses an event that the user may not read.
var ErrNotYourEvent = fmt.Errorf("%w: you did not cause this event, and could not have", dispatch.ErrForbidden)

// Event returns an event, store.ErrNotFound or ErrNotYourEvent. Whoever may post a hook may follow it by its
// id, but its Data is nil unless they may see other senders' too. Of their own they get the body, but not the headers,
// to which a proxy may have added.
func (r *Reader) Event(ctx context.Context, id string) (store.Event, error) {
	event, err := r.service.store.Event(ctx, id)
	if err != nil {
		return store.Event{}, err
	}
	switch sees, err := r.SeesEvent(ctx, event); {
	case err != nil:
		return store.Event{}, err
	case !sees && !r.CouldHavePosted(event):
		return store.Event{}, ErrNotYourEvent
	case !sees && r.Posted(event):
		event.Data = value.DictOf("post", event.Data.Get("post"))
	case !sees:
		event.Data, event.Poster = nil, ""
	}
	return maskedOne(ctx, r, event, nil, maskEvent)
}

// Reactions returns the reactions to an event that this reader gave.
func (r *Reader) Reactions(ctx context.Context, event store.Event) ([]store.Reaction, error) {
	reactions, err := r.service.store.Reactions(ctx, event.ID)
	return masked(ctx, r, reactions, err, maskReaction)
}

// WouldReact tells whether any rule now matches an event's tag.
func (r *Reader) WouldReact(event store.Event) bool {
	return len(r.service.store.Rules().Match(event.Tag)) > 0
}

// SearchEvents returns the events that the user may read, and the cursor of older ones, or 0.
func (r *Reader) SearchEvents(
	ctx context.Context, search store.EventSearch,
) (visible []store.Event, next int64, err error) {
	for range readsPerSearch {
		var found []store.Event
		if found, next, err = r.service.store.SearchEvents(ctx, search); err != nil {
			return nil, 0, err
		}
		for _, event := range found {
			if sees, err := r.SeesEvent(ctx, event); err != nil {
				return nil, 0, err
			} else if sees {
				visible = append(visible, event)
			}
		}
		if len(visible) >= search.Limit || len(found) < search.Limit || next == 0 {
			break
		}
		search.Before = next
	}
	visible, err = r.MaskEvents(ctx, visible)
	return visible, next, err
}

// ReactionBriefs returns the reactions to events that this reader gave.
func (r *Reader) ReactionBriefs(ctx context.Context, events []store.Event) ([]store.ReactionBrief, error) {
	briefs, err := r.service.store.ReactionBriefs(ctx, idsOf(events))
	return masked(ctx, r, briefs, err, maskReactionBrief)
}

// Uptakes is store.Uptakes for events that this reader gave.
func (r *Reader) Uptakes(ctx context.Context, events []store.Event) (map[string]store.Uptake, error) {
	return r.service.store.Uptakes(ctx, idsOf(events)...)
}

func idsOf(events []store.Event) []string {
	ids := make([]string, len(events))
	for i, event := range events {
		ids[i] = event.ID
	}
	return ids
}

// Counts tells how much has happened. It covers everyone's work.
type Counts interface {
	LastEventSeq(ctx context.Context) (int64, error)
	EventsPerHour(ctx context.Context, after, upTo int64) ([]store.HourCount, error)
	FailuresPerHour(ctx context.Context, since time.Time) ([]store.HourCount, error)
}

// Counts returns nil unless the user may read everything.
func (r *Reader) Counts() Counts {
	if !r.seesAll {
		return nil
	}
	return r.service.store
}
