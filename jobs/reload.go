package jobs

import (
	"context"
	"errors"
	"log/slog"

	"github.com/brine-sh/brine/internal/core/reactor"
	"github.com/brine-sh/brine/internal/core/timetable"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/store"
)

// Reload puts edits of the reactor's rules and of the schedule in force. Every other setting needs a restart.
type Reload struct {
	Config   *config.Config
	Store    *store.Store
	Reactor  *reactor.Reactor
	Schedule *timetable.Timetable
	Log      *slog.Logger
}

// Run watches the config's files until ctx ends.
func (r *Reload) Run(ctx context.Context) {
	apply := func(cfg *config.Config) ([]string, error) {
		files, err := r.Reactor.Configure(cfg)
		return files, errors.Join(err, r.Schedule.Configure(cfg))
	}
	config.Watch(ctx, r.Config, apply, func(cause error) { r.reportBrokenEdit(ctx, cause) })
}

func (r *Reload) reportBrokenEdit(ctx context.Context, cause error) {
	r.Log.Error("an edit of the config is broken; the last good reactor rules and schedule stay in force", "cause", cause)
	data := value.DictOf("id", r.Config.ID, "error", cause.Error())
	event := store.NewEvent{Tag: "brine/config/broken", Origin: store.OriginSystem, Data: data}
	if _, err := r.Store.Deliver(ctx, store.Delivery{Event: event}); err != nil {
		r.Log.Warn("the event about the broken config could not be stored", "cause", err)
	}
}
