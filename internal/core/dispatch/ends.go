package dispatch

import (
	"context"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// ResultListener hears of what became of agents' work, in the transaction that stores it.
type ResultListener interface {
	// OnResults comes before the results are stored, and includes repeats.
	OnResults(ctx context.Context, tx *store.Tx, results []store.TaskResult) error
	// OnNoResults is for tasks of these jobs that have ended without one.
	OnNoResults(ctx context.Context, tx *store.Tx, ended []store.Task, jobs []store.Job) error
	// OnUnlisted is for a job of an agent's own that is kept out of the history.
	OnUnlisted(ctx context.Context, tx *store.Tx, agent string, own wire.OwnJob) error
}

// StoreResults ends tasks with their results, and follows up on them.
func (d *Dispatcher) StoreResults(ctx context.Context, tx *store.Tx, results ...store.TaskResult) error {
	if d.results != nil {
		if err := d.results.OnResults(ctx, tx, results); err != nil {
			return err
		}
	}
	ended, jobs, err := tx.StoreResults(ctx, results)
	if err != nil {
		return err
	}
	return d.followUpCounted(ctx, tx, ended, jobs)
}

// FollowUp acts on tasks that have just ended in tx: it fires their events, moves batches on, and ends jobs.
func (d *Dispatcher) FollowUp(ctx context.Context, tx *store.Tx, ended []store.Task) error {
	if len(ended) == 0 {
		return nil
	}
	jobs, err := tx.CountEnded(ctx, ended)
	if err == nil && d.results != nil {
		err = d.results.OnNoResults(ctx, tx, ended, jobs)
	}
	if err != nil {
		return err
	}
	return d.followUpCounted(ctx, tx, ended, jobs)
}

func (d *Dispatcher) followUpCounted(ctx context.Context, tx *store.Tx, ended []store.Task, jobs []store.Job) error {
	byJob := map[string][]store.Task{}
	for _, task := range ended {
		byJob[task.JID] = append(byJob[task.JID], task)
	}
	var finished []store.Job
	for _, job := range jobs {
		for _, task := range byJob[job.JID] {
			tx.Emit(endEvent(job, task))
		}
		if job.Ended() {
			finished = append(finished, job)
		} else if job.Batch > 0 {
			if err := d.moveBatchOn(ctx, tx, job); err != nil {
				return err
			}
		}
	}
	return d.announceEnded(ctx, tx, finished)
}

func (d *Dispatcher) announceEnded(ctx context.Context, tx *store.Tx, jobs []store.Job) error {
	if len(jobs) == 0 || d.listener == nil {
		return nil
	}
	return d.listener.OnEnded(ctx, tx, jobs)
}

func (d *Dispatcher) moveBatchOn(ctx context.Context, tx *store.Tx, job store.Job) error {
	if !job.FailHard || job.Failed+job.NotRun == 0 {
		return tx.ReleaseTasks(ctx, job)
	}
	skipped, err := tx.SkipHeldTasks(ctx, job.JID)
	if err != nil {
		return err
	}
	return d.FollowUp(ctx, tx, skipped)
}

// Cancel ends a job's open tasks in someone's name, and has their agents kill what runs. It counts those tasks.
func (d *Dispatcher) Cancel(ctx context.Context, jid, by string) (count int, err error) {
	err = d.store.Write(ctx, func(tx *store.Tx) error {
		if _, err = tx.Job(ctx, jid); err == nil {
			count, err = d.CancelIn(ctx, tx, jid, by)
		}
		return err
	})
	return count, err
}

// CancelIn is Cancel in the caller's transaction.
func (d *Dispatcher) CancelIn(ctx context.Context, tx *store.Tx, jid, by string) (int, error) {
	cancelled, err := tx.CancelTasks(ctx, jid, by)
	if err != nil {
		return 0, err
	}
	return len(cancelled), d.FollowUp(ctx, tx, cancelled)
}

// Sweep ends the tasks that are past their deadline, or whose agent has been silent for agentTimeout. It also wakes
// agents that have work, for a batch_wait that has passed or a signal that was lost.
func (d *Dispatcher) Sweep(ctx context.Context, agentTimeout time.Duration) error {
	waiting, overdue, err := d.store.ReviewOpenTasks(ctx, agentTimeout)
	for _, agent := range waiting {
		d.store.Signals.Wake(store.AgentTopic(agent))
	}
	if err != nil || !overdue {
		return err
	}
	return d.store.Write(ctx, func(tx *store.Tx) error {
		expired, err := tx.ExpireTasks(ctx)
		if err != nil {
			return err
		}
		lost, err := tx.LoseTasks(ctx, agentTimeout)
		if err != nil {
			return err
		}
		orphaned, err := tx.InterruptLateClaims(ctx)
		if err != nil {
			return err
		}
		return d.FollowUp(ctx, tx, slices.Concat(expired, lost, orphaned))
	})
}
