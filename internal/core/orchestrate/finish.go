package orchestrate

// This file ends a run: it gathers the steps' results into the one that Salt would give, stores that as the result of
// the run's own task, and passes its lock on.

import (
	"errors"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/orchestrate/plan"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/sls"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
	"github.com/riverqueue/river"
)

// Past this, a run's result leaves its steps' changes to their own jobs.
const largestResult = 64 << 20

// endRun ends a run that has no step left. A result that is too large for a shared transaction is left to a River job.
func (a *advance) endRun() {
	if queue := a.QueueFor(Cost{Bytes: a.keptBytes()}); queue != "" && !a.unshared {
		a.tx.Enqueue(WatchArgs{JID: a.run.JID}, &river.InsertOpts{Queue: queue})
	} else {
		a.run.Ended = true
	}
}

// cancel ends a run whose job has been cancelled.
func (a *advance) cancel(job store.Job) error {
	a.cancelled, a.cancelledBy = true, job.CancelledBy
	for i, each := range a.steps {
		if each.Phase != plan.Running {
			continue
		}
		result := failure("%s", dispatch.Cancellation(job))
		if each.isRollingOut() {
			var err error
			if result, err = a.cancelRollout(i); err != nil {
				return err
			}
		}
		a.end(i, *result)
		a.edit(i).Cancelled = true
	}
	a.endEarly("Not run, because the run was cancelled")
	return nil
}

// endEarly ends a run, and gives each step that has not begun the reason why it never will.
func (a *advance) endEarly(reason string) {
	for i, each := range a.steps {
		if each.Phase == plan.Pending {
			a.leaveOut(i, reason)
		}
	}
	a.run.Ended = true
}

// leaveOut ends a step without running it.
func (a *advance) leaveOut(index int, reason string) {
	left := a.edit(index)
	left.Progress, left.attempt = plan.Progress{Phase: plan.Skipped, Result: new(plan.NotRun(reason))}, attempt{}
	left.StartedAt, left.EndedAt, left.Result.Started = a.run.Now, a.run.Now, a.run.Now
}

// cancelAbandoned stops the jobs of steps that ended without them.
func (a *advance) cancelAbandoned() error {
	for _, jid := range a.abandoned {
		if _, err := a.Dispatcher.CancelIn(a.ctx, a.tx, jid, a.cancelledBy); err != nil {
			return err
		}
	}
	return nil
}

// finish gives the run's job its result, and passes its lock on.
func (a *advance) finish() error {
	if a.Lock != "" {
		next, err := a.tx.AdmitNext(a.ctx, a.Lock)
		if err == nil {
			a.tx.Enqueue(WatchArgs{JID: next}, nil)
		} else if !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	task, err := a.tx.RunTask(a.ctx, a.run.JID)
	if err != nil {
		return err
	}
	result := a.result(true)
	if encoded, err := value.Encode(result.Return.V); err != nil || len(encoded) > largestResult {
		result = a.result(false)
		result.Truncated = true
	}
	result.Task, result.Return.V = task.Task, a.Host.Secrets.Value(result.Return.V)
	return a.Dispatcher.StoreResults(a.ctx, a.tx, store.TaskResult{Agent: task.Agent, Result: result})
}

func (a *advance) result(withChanges bool) wire.Result {
	if a.fault != "" {
		return a.wrap(value.NewList(a.fault), true)
	}
	results, failed, past := value.NewDict(), a.cancelled, historyOf(a.Steps, a.steps)
	for i, each := range a.steps {
		planned := a.Steps[i]
		failed = failed || plan.Halts(planned, each.Progress)
		if each.Result == nil || planned.Role == plan.Prediction {
			continue
		}
		result, tagged := *each.Result, *planned.Chunk
		if !withChanges && result.Changed() {
			result.Changes = value.DictOf("too large to show; see the jobs", each.AllJIDs)
		}
		if planned.Role == plan.Listener {
			tagged.Fun, tagged.Index = "mod_watch", -1
		}
		results.Set(tagged.Tag(), result.Dict(planned.Chunk, results.Len()))
		failed = failed || result.Verdict == state.Failed && !state.Recovered(past, &tagged)
	}
	return a.wrap(results, failed || results.Len() == 0)
}

// wrap gives results, or a list of errors, the shape of Salt's state.orchestrate.
func (s *script) wrap(results any, failed bool) wire.Result {
	result := wire.Result{Success: !failed, Outputter: "highstate"}
	if failed {
		result.Retcode = 1
	}
	result.Return.V = value.DictOf(s.Server, results)
	if !s.Bare {
		result.Return.V = value.DictOf("data", result.Return.V, "outputter", "highstate", "retcode", result.Retcode)
	}
	return result
}

// history is a run's written steps, as a state.History.
type history struct {
	chunks  []*sls.Chunk
	results map[int]*state.Result
}

// historyOf lists the chunks by their Index. Steps may be nil, if results are not needed.
func historyOf(planned []plan.Step, steps []*step) history {
	past := history{results: map[int]*state.Result{}}
	for i, each := range planned {
		if each.Role != plan.Written {
			continue
		}
		// A state that repeats another's tag has no step of its own; its place is filled too.
		for len(past.chunks) <= each.Chunk.Index {
			past.chunks = append(past.chunks, each.Chunk)
		}
		past.chunks[each.Chunk.Index] = each.Chunk
		if steps != nil {
			past.results[each.Chunk.Index] = steps[i].Result
		}
	}
	return past
}

func (h history) Chunks() []*sls.Chunk { return h.chunks }

func (h history) ResultOf(chunk *sls.Chunk) (state.Result, bool) {
	if result := h.results[chunk.Index]; result != nil {
		return *result, true
	}
	return state.Result{}, false
}
