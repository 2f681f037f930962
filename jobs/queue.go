// Package jobs is a server's background work: River's workers, and the upkeep that runs beside them.
//
// A River job is short, safe to repeat, and never waits for an agent. Order, runs and history are in brine's tables.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"github.com/brine-sh/brine/store"
)

const (
	// River drops a notification that follows another within the cooldown; that job then waits for the next poll.
	fetchCooldown = time.Millisecond
	fetchPoll     = 100 * time.Millisecond
	// A dead server's jobs are taken over within seconds by Membership. River's own rescue is the last resort.
	jobTimeout  = 5 * time.Minute
	rescueAfter = jobTimeout + time.Minute
	// Finished jobs are no history of brine's.
	keepFinished = time.Minute
	workerCount  = 16
	stopGrace    = 5 * time.Second
	outageSnooze = 250 * time.Millisecond
)

// NewQueue returns a River client for these workers, which the caller starts.
func NewQueue(db *store.Store, workers *river.Workers, log *slog.Logger, periodic ...*river.PeriodicJob) (*river.Client[pgx.Tx], error) {
	return river.NewClient(riverpgxv5.New(db.Pool()), &river.Config{
		ID:                          db.ServerID,
		Workers:                     workers,
		Queues:                      map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workerCount}},
		FetchCooldown:               fetchCooldown,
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
		defer func() {
			if cause := recover(); cause != nil {
				log.Error("a background job panicked", "kind", job.Kind, "cause", cause, "stack", string(debug.Stack()))
				err = errors.New(store.CleanText(fmt.Sprint("panic: ", cause)))
			}
		}()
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
