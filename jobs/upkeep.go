package jobs

import (
	"context"
	"log/slog"
	"time"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/sys/retry"
)

const (
	upkeepEvery   = 500 * time.Millisecond
	upkeepTimeout = 30 * time.Second
)

// Upkeep is what every server does twice a second: it records which agents have come and gone, and ends tasks whose
// time is up. It is no River job, because it needs no leader.
type Upkeep struct {
	Dispatcher *dispatch.Dispatcher
	Fleet      *fleet.Fleet
	Log        *slog.Logger
}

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
	return u.Dispatcher.Sweep(ctx, u.Fleet.Settings.AgentTimeout)
}
