package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/store"
)

const (
	pruneEvery = time.Hour
	// Small deletes hold no lock for long.
	rowsPerDelete = 1000
	jobsPerDelete = 50
	longestPrune  = 10 * time.Second
)

// Salt keeps a day of jobs and no events. A deploy's history is wanted for longer.
const defaultKeep = 30 * 24 * time.Hour

// The changes of states are kept for at least this long, so that a yearly review has them all.
const keepChanges = 400 * 24 * time.Hour

type retentionSettings struct {
	_ struct{} `topic:"database" by:"server"`

	Keep  time.Duration `arg:"keep_jobs_seconds" unset:"2592000 (30 days)" help:"Seconds for which finished jobs, events, live output and notifications are kept, or 0 for ever. States' changes stay for at least 400 days."`
	Hours float64       `arg:"keep_jobs" help:"The same in hours, if keep_jobs_seconds is not set."`
}

// ReadRetention returns how long history is kept. Zero is for ever.
func ReadRetention(cfg *config.Config) (time.Duration, error) {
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

type pruneArgs struct{}

func (pruneArgs) Kind() string { return "prune" }

// prunePeriodically has River's leader ask for a PruneWorker at its election, and then every hour.
func prunePeriodically() *river.PeriodicJob {
	return river.NewPeriodicJob(river.PeriodicInterval(pruneEvery),
		func() (river.JobArgs, *river.InsertOpts) { return pruneArgs{}, nil }, &river.PeriodicJobOpts{RunOnStart: true})
}

// PruneWorker removes history and audit entries that are past their time, and the memory of old deliveries.
type PruneWorker struct {
	river.WorkerDefaults[pruneArgs]
	Store *store.Store
	// Either is for ever if zero.
	Keep, KeepAudit time.Duration
}

// Work implements river.Worker. With much to remove it snoozes between rounds, so as to stay short.
func (w *PruneWorker) Work(ctx context.Context, _ *river.Job[pruneArgs]) error {
	if w.KeepAudit > 0 {
		if err := w.Store.PruneAudit(ctx, w.KeepAudit); err != nil {
			return err
		}
	}
	if err := errors.Join(w.Store.PruneFingerprints(ctx), w.Store.PruneParts(ctx)); err != nil {
		return err
	}
	for began := time.Now(); time.Since(began) < longestPrune; {
		if removed, err := w.prune(ctx); err != nil || removed == 0 {
			return err
		}
	}
	return river.JobSnooze(time.Second)
}

func (w *PruneWorker) prune(ctx context.Context) (int, error) {
	deliveries, err := w.Store.ForgetOldDeliveries(ctx, rowsPerDelete)
	if err != nil || w.Keep == 0 {
		return deliveries, err
	}
	horizon, err := w.Store.Horizon(ctx, w.Keep)
	if err != nil {
		return 0, err
	}
	jobs, jobsErr := w.Store.PruneJobs(ctx, horizon, jobsPerDelete)
	events, eventsErr := w.Store.PruneEvents(ctx, horizon, rowsPerDelete)
	messages, messagesErr := w.Store.PruneMessages(ctx, horizon.Before, rowsPerDelete)
	changes, changesErr := w.Store.PruneStateChanges(ctx, max(w.Keep, keepChanges), rowsPerDelete)
	return deliveries + jobs + events + messages + changes, errors.Join(jobsErr, eventsErr, messagesErr, changesErr)
}
