package jobs

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"github.com/brine-sh/brine/internal/core/orchestrate"
)

const (
	// River keeps a snooze of up to five seconds to within a poll; a longer one can end five seconds late.
	exactSnooze = 4 * time.Second
	snoozeSlack = 10 * time.Second
)

// AdvanceWorker moves an orchestration on when one of its timers is due, or while it waits for events.
type AdvanceWorker struct {
	river.WorkerDefaults[orchestrate.WatchArgs]
	Orchestrator *orchestrate.Orchestrator
}

// Work implements river.Worker.
func (w *AdvanceWorker) Work(ctx context.Context, job *river.Job[orchestrate.WatchArgs]) error {
	after, again, err := w.Orchestrator.Watch(ctx, job.Args)
	if !again {
		return err
	}
	return snoozeFor(after)
}

// snoozeFor may wake a job early, so that it is not late.
func snoozeFor(after time.Duration) error {
	return river.JobSnooze(max(min(after, exactSnooze), after-snoozeSlack, 0))
}
