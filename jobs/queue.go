// Package jobs is a server's background work: River's workers, and the upkeep that runs beside them.
//
// A River job is short, safe to repeat, and never waits for an agent. Order, runs and history are in brine's tables.
package jobs

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"github.com/brine-sh/brine/internal/core/autoscale"
	"github.com/brine-sh/brine/internal/core/notify"
	"github.com/brine-sh/brine/internal/core/orchestrate"
	"github.com/brine-sh/brine/internal/sys/panics"
	"github.com/brine-sh/brine/store"
)

const (
	fetchPoll = 100 * time.Millisecond
	// A dead server's jobs are taken over within seconds by Membership. River's own rescue is the last resort.
	jobTimeout  = 5 * time.Minute
	rescueAfter = jobTimeout + time.Minute
	// Finished jobs are no history of brine's.
	keepFinished = time.Minute
	workerCount  = 16
	stopGrace    = 5 * time.Second
	outageSnooze = 250 * time.Millisecond
)

// Parts are what a server's River jobs work with.
type Parts struct {
	Store     *store.Store
	Drains    *Drains
	Runs      *orchestrate.Orchestrator
	Autoscale *autoscale.Service
	Notify    *notify.Service
	// Keep and KeepAudit are PruneWorker's.
	Keep, KeepAudit time.Duration
	Log             *slog.Logger
}

// New returns the River client that works every kind of job, which the caller starts.
func New(p Parts) (*river.Client[pgx.Tx], error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, p.Drains)
	river.AddWorker(workers, &AdvanceWorker{Orchestrator: p.Runs})
	river.AddWorker(workers, &StepWorker{Orchestrator: p.Runs})
	river.AddWorker(workers, &PruneWorker{Store: p.Store, Keep: p.Keep, KeepAudit: p.KeepAudit})
	addAutoscaleWorkers(workers, p.Autoscale)
	addNotifyWorker(workers, p.Notify)
	queue, err := NewQueue(p.Store, workers, p.Log, prunePeriodically())
	if err == nil {
		err = queue.Queues().Add(store.ReactQueue, river.QueueConfig{
			MaxWorkers: reactWorkers, FetchPollInterval: reactPoll,
		})
	}
	if err == nil {
		err = startNotifying(queue, p.Notify)
	}
	if err == nil && p.Autoscale.InUse() {
		err = startAutoscaling(queue, p.Autoscale)
	}
	return queue, err
}

// NewQueue returns a River client for these workers, which the caller starts.
func NewQueue(
	db *store.Store, workers *river.Workers, log *slog.Logger, periodic ...*river.PeriodicJob,
) (*river.Client[pgx.Tx], error) {
	queues := map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workerCount}}
	maps.Copy(queues, stepQueues())
	return river.NewClient(riverpgxv5.New(db.Pool()), &river.Config{
		ID:                          db.ServerID,
		Workers:                     workers,
		Queues:                      queues,
		FetchCooldown:               store.RiverCooldown,
		FetchPollInterval:           fetchPoll,
		JobTimeout:                  jobTimeout,
		RescueStuckJobsAfter:        rescueAfter,
		CompletedJobRetentionPeriod: keepFinished,
		SoftStopTimeout:             stopGrace,
		Middleware:                  []rivertype.Middleware{guard(db, log)},
		PeriodicJobs:                periodic,
		Logger:                      slog.New(quietHandler{log.Handler()}),
	})
}

// guard keeps NUL out of a job's error, since one such byte would jam River's completions for good. It also lets an
// outage cost a job no attempt.
func guard(db *store.Store, log *slog.Logger) river.WorkerMiddlewareFunc {
	return func(ctx context.Context, job *rivertype.JobRow, work func(context.Context) error) (err error) {
		defer db.HoldJob(job.ID)()
		defer panics.Recover(log, job.Kind, func(fault error) { err = errors.New(store.CleanText(fault.Error())) })
		err = work(ctx)
		_, snoozed := errors.AsType[*river.JobSnoozeError](err)
		_, cancelled := errors.AsType[*river.JobCancelError](err)
		switch {
		case err == nil || snoozed:
			return err
		case cancelled:
			return river.JobCancel(errors.New(store.CleanText(err.Error())))
		case ctx.Err() != nil:
			return ctx.Err()
		case store.Unavailable(err):
			return river.JobSnooze(outageSnooze)
		}
		log.Error("a background job failed, and will be tried again", "kind", job.Kind, "cause", err)
		return errors.New(store.CleanText(err.Error()))
	}
}

// quietHandler logs River's messages at debug level. It repeats an outage ten times a second; upkeep reports it once,
// and guard reports a job's failure.
type quietHandler struct {
	slog.Handler
}

func (h quietHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, slog.LevelDebug)
}
