package jobs

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/brine-sh/brine/internal/core/notify"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/store"
)

const (
	reviewEvery = 500 * time.Millisecond
	// Each destination has this many.
	notifyWorkers = 4
)

func addNotifyWorker(workers *river.Workers, service *notify.Service) {
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[notify.DeliverArgs]) error {
		again, err := service.Deliver(ctx, job.Args)
		if err != nil || again == 0 {
			return err
		}
		return river.JobSnooze(again)
	}))
}

func startNotifying(queue *river.Client[pgx.Tx], service *notify.Service) (err error) {
	for _, name := range service.Queues() {
		err = errors.Join(err,
			queue.Queues().Add(name, river.QueueConfig{MaxWorkers: notifyWorkers, FetchPollInterval: reviewEvery}))
	}
	return err
}

// Notices makes the messages, on one server at a time. It is no River job, because it has nothing to lose, and since it
// takes notices in their order a recovery never comes before its failure.
type Notices struct {
	Store   *store.Store
	Service *notify.Service
	Log     *slog.Logger
}

// Run goes on until ctx ends, unless there is no destination.
func (n *Notices) Run(ctx context.Context) {
	if !n.Service.Settings.InUse() {
		return
	}
	for range retry.Every(ctx, reviewEvery) {
		more, err := n.Store.Locks.Try("brine notices")
		for more && err == nil {
			more, err = n.round(ctx)
		}
		if err != nil && ctx.Err() == nil && !store.Unavailable(err) && !errors.Is(err, store.ErrAlreadySettled) {
			n.Log.Error("notifications cannot be made", "cause", err)
		}
	}
}

func (n *Notices) round(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, jobTimeout)
	defer cancel()
	more, err = n.Service.Review(ctx)
	return more, errors.Join(err, n.Service.WatchAgents(ctx), n.Service.WatchDrift(ctx))
}
