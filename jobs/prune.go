package jobs

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"github.com/brine-sh/brine/store"
)

const (
	pruneEvery = time.Hour
	// Small deletes hold no lock for long.
	rowsPerDelete = 1000
)

type pruneArgs struct{}

func (pruneArgs) Kind() string { return "prune" }

func prunePeriodically() *river.PeriodicJob {
	return river.NewPeriodicJob(river.PeriodicInterval(pruneEvery),
		func() (river.JobArgs, *river.InsertOpts) { return pruneArgs{}, nil }, &river.PeriodicJobOpts{RunOnStart: true})
}

type pruneWorker struct {
	river.WorkerDefaults[pruneArgs]
	store *store.Store
}

func (w *pruneWorker) Work(ctx context.Context, _ *river.Job[pruneArgs]) error {
	for {
		if removed, err := w.store.ForgetOldDeliveries(ctx, rowsPerDelete); err != nil || removed < rowsPerDelete {
			return err
		}
	}
}
