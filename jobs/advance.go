package jobs

// This file decides who moves an orchestration on. Cheap work is done in the transaction that stores a step's last
// result, which is several times quicker than a River job. All else is River's, since that transaction is shared with
// other agents' results.

import (
	"context"
	"log/slog"
	"time"

	"github.com/riverqueue/river"

	"github.com/brine-sh/brine/internal/core/orchestrate"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/store"
)

// Each of these takes some tens of milliseconds.
const (
	mostCheapGrains = 500
	mostCheapBytes  = 1 << 20
	mostCheapEvents = 50_000
)

const (
	// Steps that wait for pillars have a queue to themselves, since users' code decides how long that takes.
	queuePillarSteps = "pillar_steps"
	queueSteps       = "steps"
	// River hears of a new job at once, so these queues poll only in case that notice is lost.
	stepsPoll = 2 * time.Second
	// River keeps a snooze of up to five seconds to within a poll; a longer one can end five seconds late.
	exactSnooze = 4 * time.Second
	snoozeSlack = 10 * time.Second
	// However many events come, the runs that await some are looked for no more often than this.
	wakeEvery = 50 * time.Millisecond
)

func stepQueues() map[string]river.QueueConfig {
	return map[string]river.QueueConfig{
		queuePillarSteps: {MaxWorkers: 16, FetchPollInterval: stepsPoll},
		queueSteps:       {MaxWorkers: 2, FetchPollInterval: stepsPoll},
	}
}

// QueueForStep returns the River queue for a piece of a run's work, or "" if it is cheap enough to do at once.
func QueueForStep(cost orchestrate.Cost) string {
	switch {
	case cost.Pillars > 0:
		return queuePillarSteps
	case cost.AfterCommit, cost.Unknown:
		return queueSteps
	case cost.Grains > mostCheapGrains, cost.Bytes > mostCheapBytes, cost.Events > mostCheapEvents:
		return queueSteps
	}
	return ""
}

// StepWorker does the slow work of a step, and then moves its run on.
type StepWorker struct {
	river.WorkerDefaults[orchestrate.StepArgs]
	Orchestrator *orchestrate.Orchestrator
}

// Work implements river.Worker.
func (w *StepWorker) Work(ctx context.Context, job *river.Job[orchestrate.StepArgs]) error {
	return w.Orchestrator.TakeUp(ctx, job.Args)
}

// Timeout implements river.Worker. It leaves time to store the failure of work that has used up its own.
func (*StepWorker) Timeout(*river.Job[orchestrate.StepArgs]) time.Duration {
	return orchestrate.LongestSlowWork + jobTimeout
}

// AdvanceWorker moves an orchestration on when one of its timers is due.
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

// RunWaker moves on the runs for which an event has come. It is no River job, because it has nothing to lose: each run
// records how far it has read the events, and a server that starts looks from there.
type RunWaker struct {
	Store *store.Store
	Runs  *orchestrate.Orchestrator
	Log   *slog.Logger

	cursor int64
}

// Run goes on until ctx ends.
func (w *RunWaker) Run(ctx context.Context) {
	for topic := store.TopicAwaitedTags; retry.Sleep(ctx, wakeEvery); {
		// While no run awaits events, they cost it nothing.
		err := w.Store.Signals.Until(ctx, topic, func() (bool, error) {
			anyAwaits, err := w.wake(ctx)
			if err != nil || anyAwaits == (topic == store.TopicEvents) {
				retry.Sleep(ctx, wakeEvery)
				return false, err
			}
			topic = store.TopicAwaitedTags
			if anyAwaits {
				topic = store.TopicEvents
			}
			return true, nil
		})
		if err != nil && ctx.Err() == nil {
			w.Log.Error("the runs that await events cannot be found", "cause", err)
			retry.Sleep(ctx, stepsPoll)
		}
	}
}

func (w *RunWaker) wake(ctx context.Context) (anyAwaits bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, jobTimeout)
	defer cancel()
	found, err := w.Store.RunsToWake(ctx, w.cursor, mostCheapEvents)
	if err != nil {
		return false, err
	}
	for _, jid := range found.JIDs {
		_, _, err := w.Runs.Watch(ctx, orchestrate.WatchArgs{JID: jid})
		if store.Unavailable(err) || ctx.Err() != nil {
			return false, err
		} else if err != nil {
			w.Log.Error("a run cannot be moved on", "jid", jid, "cause", err)
		}
	}
	w.cursor = found.UpTo
	return found.AnyAwaits, nil
}
