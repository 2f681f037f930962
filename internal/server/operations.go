package server

import (
	"context"
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"github.com/brine-sh/brine/internal/core/monitor"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/jobs"
)

// Salt keeps a day of jobs and no events. A deploy's history is wanted for longer.
const defaultKeep = 30 * 24 * time.Hour

type retentionSettings struct {
	Keep  time.Duration `arg:"keep_jobs_seconds"`
	Hours float64       `arg:"keep_jobs"`
}

// addOperations adds monitoring and retention.
func (s *server) addOperations(context.Context) error {
	s.monitor = monitor.New(s.store, s.log)
	s.store.OnSettled = s.monitor.CountReactions
	s.dispatcher.OnEnded = append(s.dispatcher.OnEnded, s.monitor.OnEnded)
	keep, err := retention(s.cfg)
	river.AddWorker(s.workers, &jobs.PruneWorker{Store: s.store, Keep: keep})
	return err
}

func retention(cfg *config.Config) (time.Duration, error) {
	given, err := config.Read[retentionSettings](cfg)
	keep, setting := given.Keep, "keep_jobs_seconds"
	if !cfg.IsSet(setting) {
		keep, setting = time.Duration(given.Hours*float64(time.Hour)), "keep_jobs"
	}
	switch {
	case !cfg.IsSet(setting):
		return defaultKeep, err
	case keep < 0:
		return 0, fmt.Errorf("%s: %s may not be negative", cfg.Where(setting), setting)
	}
	return keep, err
}
