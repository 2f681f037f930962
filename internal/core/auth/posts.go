package auth

import (
	"context"
	"errors"
	"strings"

	"github.com/brine-sh/brine/internal/core/trace"
	"github.com/brine-sh/brine/store"
)

// FullName is the backend and the user, which no one else shares.
func (i *Identity) FullName() string { return i.Eauth + ":" + i.User }

// hookPath returns the path below /hook/ at which a hook's event was posted.
func hookPath(event store.Event) string {
	return strings.TrimPrefix(strings.TrimPrefix(event.Tag, store.HookTag), "/")
}

// CouldHavePosted tells whether an event is a hook's, to whose path the user may post.
func (r *Reader) CouldHavePosted(event store.Event) bool {
	return event.Origin == store.OriginHook && r.who.MayPost(hookPath(event)) == nil
}

// Posted tells whether the user posted an event's hook, and still may.
func (r *Reader) Posted(event store.Event) bool {
	return event.Poster == r.who.FullName() && r.CouldHavePosted(event)
}

// Post is a hook that a user posted, without its data, and the verdict on it so far.
type Post struct {
	store.Event
	Path, Verdict string
}

// Posts returns the latest hooks that the user posted.
func (r *Reader) Posts(ctx context.Context, limit int) (posts []Post, err error) {
	events, err := r.service.store.EventsPostedBy(ctx, r.who.FullName(), limit)
	if err != nil {
		return nil, err
	}
	for _, event := range events {
		if !r.Posted(event) {
			continue
		}
		verdict, err := trace.Wait(ctx, r.service.store, event.ID, 0)
		if err == nil {
			posts = append(posts, Post{event, hookPath(event), verdict})
		} else if !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	return posts, nil
}

// RecordPost adds a user's post to the audit record. Without an event, it was forbidden.
func (s *Service) RecordPost(ctx context.Context, who *Identity, path, eventID string) {
	s.record(ctx, who, store.AuditEntry{
		Action: ActionPost, Allowed: eventID != "", Detail: strings.TrimSpace(store.CleanText(path) + " " + eventID),
	})
}
