package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/riverqueue/river"

	"github.com/brine-sh/brine/store"
)

const (
	pruneEvery = time.Hour
	// Small deletes hold no lock for long.
	rowsPerDelete = 1000
	jobsPerDelete = 50
	longestPrune  = 10 * time.Second
)

type pruneArgs struct{}

func (pruneArgs) Kind() string { return "prune" }

// PrunePeriodically has River's leader ask for a PruneWorker at its election, and then every hour.
func PrunePeriodically() *river.PeriodicJob {
	return river.NewPeriodicJob(river.PeriodicInterval(pruneEvery),
		func() (river.JobArgs, *river.InsertOpts) { return pruneArgs{}, nil }, &river.PeriodicJobOpts{RunOnStart: true})
}

// PruneWorker removes history that is older than Keep, and the memory of old deliveries.
type PruneWorker struct {
	river.WorkerDefaults[pruneArgs]
	Store *store.Store
	// Keep is for ever if zero.
	Keep time.Duration
}

// Work implements river.Worker. With much to remove it snoozes between rounds, so as to stay short.
func (w *PruneWorker) Work(ctx context.Context, _ *river.Job[pruneArgs]) error {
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
	return deliveries + jobs + events, errors.Join(jobsErr, eventsErr)
}
