package server

import (
	"context"
	"errors"

	"github.com/riverqueue/river"

	"github.com/brine-sh/brine/internal/core/reactor"
	"github.com/brine-sh/brine/internal/core/timetable"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/jobs"
	"github.com/brine-sh/brine/store"
)

// addReactor also adds the schedule. They are the settings whose edits need no restart.
func (s *server) addReactor(ctx context.Context) (err error) {
	if s.reactor, err = reactor.New(ctx, s.cfg, s.dispatcher, s.host, s.log); err != nil {
		return err
	}
	s.store.Rules, s.store.OnPending = s.reactor.Match, s.reactor.Prompt
	river.AddWorker(s.workers, &jobs.ReactWorker{Reactor: s.reactor})
	schedule := &timetable.Timetable{Dispatcher: s.dispatcher, Log: s.log}
	apply := func(cfg *config.Config) ([]string, error) {
		files, err := s.reactor.Configure(cfg)
		return files, errors.Join(err, schedule.Configure(cfg))
	}
	s.background = append(s.background, s.reactor.DrainPrompted, s.reactor.FollowAddedRules)
	s.background = append(s.background, schedule.Run, s.fleet.AnnouncePresent, func(ctx context.Context) {
		config.Watch(ctx, s.cfg, apply, func(cause error) { s.reportBrokenEdit(ctx, cause) })
	})
	return schedule.Configure(s.cfg)
}

func (s *server) reportBrokenEdit(ctx context.Context, cause error) {
	s.log.Error("an edit of the config is broken; the last good reactor rules and schedule stay in force", "cause", cause)
	event := store.NewEvent{Tag: "brine/config/broken", Origin: store.OriginSystem, Data: value.DictOf("id", s.cfg.ID, "error", cause.Error())}
	if _, err := s.store.Deliver(ctx, store.Delivery{Event: event}); err != nil {
		s.log.Warn("the event about the broken config could not be stored", "cause", err)
	}
}
