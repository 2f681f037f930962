package jobs

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/store"
)

const (
	upkeepEvery   = 500 * time.Millisecond
	upkeepTimeout = 30 * time.Second
	stalledAfter  = 5 * time.Second
)

// Upkeep is what every server does twice a second: it records which agents have come and gone, and ends tasks whose
// time is up. It is no River job, because it needs no leader.
type Upkeep struct {
	Store      *store.Store
	Dispatcher *dispatch.Dispatcher
	Fleet      *fleet.Fleet
	Log        *slog.Logger
	// CountBacklogTo bounds the cost of Backlog.
	CountBacklogTo int

	backlog   atomic.Int64
	stalled   map[store.PendingTag]bool
	checkedAt time.Time
}

// Backlog is the number of pending reactions, as lately counted.
func (u *Upkeep) Backlog() int { return int(u.backlog.Load()) }

// Run repeats Once until ctx ends, and logs when it begins to fail and when it works again.
func (u *Upkeep) Run(ctx context.Context) {
	failing := false
	for range retry.Every(ctx, upkeepEvery) {
		err := u.Once(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			u.Log.Error("the database cannot be used; the server keeps trying", "cause", err)
		} else if err == nil && failing {
			u.Log.Info("the database can be used again")
		}
		failing = err != nil
	}
}

// Once does one round.
func (u *Upkeep) Once(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, upkeepTimeout)
	defer cancel()
	if err := u.Fleet.RecordPresence(ctx); err != nil {
		return err
	}
	return errors.Join(u.Dispatcher.Sweep(ctx, u.Fleet.Settings.AgentTimeout), u.watchBacklog(ctx))
}

// watchBacklog also gives a River job to each tag that needs one. River's own scheduler would start a debounced
// reaction up to five seconds late.
func (u *Upkeep) watchBacklog(ctx context.Context) error {
	db := u.Store
	count, err := db.Backlog(ctx, u.CountBacklogTo)
	if err != nil {
		return err
	}
	if u.backlog.Store(int64(count)); count == 0 {
		return nil
	}
	due, dueErr := db.DueTags(ctx)
	stalled, err := u.stalledTags(ctx)
	if err = errors.Join(dueErr, err); err != nil || len(due)+len(stalled) == 0 {
		return err
	}
	return db.Write(ctx, func(tx *store.Tx) error {
		tx.React(slices.Concat(due, stalled))
		return nil
	})
}

// stalledTags finds the tags that have not moved, whose River job may be stranded: River can mark a job as running
// and lose the answer.
func (u *Upkeep) stalledTags(ctx context.Context) (stalled []string, err error) {
	if time.Since(u.checkedAt) < stalledAfter {
		return nil, nil
	}
	tags, err := u.Store.PendingTags(ctx)
	before := u.stalled
	u.stalled, u.checkedAt = map[store.PendingTag]bool{}, time.Now()
	for _, tag := range tags {
		if u.stalled[tag] = true; before[tag] {
			stalled = append(stalled, tag.Tag)
		}
	}
	return stalled, err
}
