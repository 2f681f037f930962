package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/riverqueue/river"

	"github.com/brine-sh/brine/internal/core/reactor"
	"github.com/brine-sh/brine/store"
)

const tagBusySnooze = 20 * time.Millisecond

// ReactWorker drains a tag's pending reactions.
type ReactWorker struct {
	river.WorkerDefaults[store.ReactArgs]
	Reactor *reactor.Reactor
}

// Work implements river.Worker.
func (w *ReactWorker) Work(ctx context.Context, job *river.Job[store.ReactArgs]) error {
	err := w.Reactor.Drain(ctx, job.Args.Tag)
	if errors.Is(err, reactor.ErrNotDrained) {
		return river.JobSnooze(tagBusySnooze)
	}
	return err
}
