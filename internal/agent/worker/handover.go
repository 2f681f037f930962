package worker

import (
	"context"
	"errors"
	"fmt"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/wire"
)

// A job that replaces the agent's process is carried from one process to the next. It stays in the journal as started,
// so any process that is not told of it, as after a power cut, reports it as interrupted.

// Carried describes what a process takes over from the one that ran it.
type Carried struct {
	// JID is the job that goes on.
	JID string
	// Session, if set, is used in place of a new one, so that the server sees two processes as one start.
	Session string
	// Alone keeps all other jobs from beginning, as after Yield.
	Alone bool
}

// Yield waits until a job from the server is the only one under way. From then on no other begins: the server's are
// left waiting for the next process, and this one gives no result. The caller must then stop the worker.
func (w *Worker) Yield(ctx context.Context, jid string) error {
	if err := w.journal.Sync(); err != nil {
		return fmt.Errorf("the agent cannot write its journal: %w", err)
	}
	for {
		other := w.leaveAlone(jid)
		if other == nil {
			return nil
		}
		select {
		case <-w.jobEnded:
		case <-ctx.Done():
			return fmt.Errorf("%s (job %s) is still under way: %w", other.task.Function, other.task.JID, context.Cause(ctx))
		}
	}
}

// leaveAlone makes a job the only one that may run, or returns another that is in the way.
func (w *Worker) leaveAlone(jid string) (other *job) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, j := range w.jobs {
		if j.task.JID != jid && !j.held {
			return j
		}
	}
	w.alone = jid
	return nil
}

func (w *Worker) isAlone(j *job) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.alone != "" && w.alone == j.task.JID
}

// Complete runs a job of the agent's own, even while another is alone, and returns once the server has its result.
func (w *Worker) Complete(ctx context.Context, task wire.Task) error {
	result := w.execute(ctx, task)
	if !result.Success {
		return errors.New(value.Str(result.Return.V))
	}
	select {
	case <-w.queueResult(task, &control.Own{}, result).left:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
