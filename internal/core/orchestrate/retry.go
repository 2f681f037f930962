package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/orchestrate/plan"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// redo narrows a step to what failed in the run that is being retried.
type redo struct {
	// Agents lists what to run again: agents, or the ids of parallel runners.
	Agents []string `json:"agents,omitempty"`
	// Passed holds the answers of the agents that succeeded.
	Passed []answer `json:"passed,omitempty"`
	// Run is a nested run to retry.
	Run string `json:"run,omitempty"`
}

type retryArgs struct {
	JID string `arg:"jid,required" help:"The job that failed or was cancelled."`
}

func (o *Orchestrator) retry(call *module.Call, args retryArgs) (any, error) {
	db := o.Store
	job, err := db.Job(call.Context, args.JID)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, fmt.Errorf("there is no job %s", args.JID)
	case err != nil:
		return nil, err
	case job.Status != store.JobFailed && job.Status != store.JobCancelled:
		return nil, fmt.Errorf("only a job that failed or was cancelled can be retried, and the status of %s is %s", job.JID, job.Status)
	}
	request := dispatch.Request{
		Kind: job.Kind, Function: job.Function, Args: value.Listify(job.Args), Kwargs: job.Kwargs, TTL: job.TTL,
		Caller: dispatch.Trusted(call.Job.User), ParentJID: call.Job.JID, Metadata: value.DictOf("retry_of", job.JID),
	}
	var jid string
	err = db.Write(call.Context, func(tx *store.Tx) (err error) {
		jid, err = o.retryRun(call.Context, tx, job.JID, request)
		return err
	})
	if errors.Is(err, store.ErrNotFound) {
		jid, err = o.retryJob(call.Context, job, request)
	}
	return value.DictOf("jid", jid), err
}

// retryJob repeats a job that has no plan, on the agents where it did not succeed.
func (o *Orchestrator) retryJob(ctx context.Context, job store.Job, request dispatch.Request) (string, error) {
	if request.OnServer = job.Kind == wire.KindModule && job.TargetType == ""; job.Kind == wire.KindModule && !request.OnServer {
		tasks, err := o.Store.TaskStatuses(ctx, job.JID)
		if err != nil {
			return "", err
		}
		failed := slices.Clone(job.Missing)
		for _, task := range slices.DeleteFunc(tasks, store.Task.Succeeded) {
			failed = append(failed, task.Agent)
		}
		request.Target, request.TargetType, request.BatchWait, request.FailHard = value.From(failed), target.List, job.BatchWait, job.FailHard
		if job.Batch > 0 {
			request.Batch = fmt.Sprint(job.Batch)
		}
	}
	started, err := o.Dispatcher.Start(ctx, request)
	return started.JID, err
}

// retryRun makes a new run of an ended one's plan, or returns store.ErrNotFound if that job has none. A River job
// starts it, since the caller may be in the middle of moving another run on.
func (o *Orchestrator) retryRun(ctx context.Context, tx *store.Tx, earlier string, request dispatch.Request) (string, error) {
	run, err := tx.LockRun(ctx, earlier)
	if err != nil {
		return "", err
	}
	before, err := o.load(ctx, tx, run.Run)
	if err != nil {
		return "", err
	}
	steps, err := (&advance{Orchestrator: o, script: before.script, ctx: ctx, tx: tx, steps: before.steps}).carryOver()
	if err != nil {
		return "", err
	}
	prepared, err := o.Dispatcher.Prepare(ctx, request)
	if err != nil {
		return "", err
	}
	jobs, err := o.Dispatcher.Insert(tx, prepared)
	if err != nil {
		return "", err
	}
	if _, err := tx.ClaimAll(ctx, jobs[0].JID); err != nil {
		return "", err
	}
	again := *before.script
	again.User = jobs[0].User
	tx.Enqueue(WatchArgs{JID: jobs[0].JID}, nil)
	return jobs[0].JID, o.insert(ctx, tx, jobs[0].JID, &again, steps)
}

// carryOver returns the steps with which a retry of this run begins.
func (a *advance) carryOver() (steps []*step, err error) {
	steps = pendingSteps(len(a.steps))
	for i, keep := range plan.Keepable(&a.Plan, a.progress()) {
		if keep {
			steps[i] = a.steps[i].clone()
			steps[i].Kept = true
		} else if steps[i].Redo, err = a.redoOf(i); err != nil {
			return nil, err
		}
	}
	return steps, nil
}

func (a *advance) redoOf(index int) (*redo, error) {
	earlier := a.steps[index]
	if len(earlier.Work) == 0 || a.isDryRun(index) {
		return earlier.Redo, nil
	}
	if len(earlier.FailedParts) > 0 {
		return &redo{Agents: earlier.FailedParts}, nil
	}
	// Arguments that do not bind made no job.
	switch bound, _, _ := actionOf(a.Steps[index].Chunk, earlier.Arguments); act := bound.(type) {
	case runnerStep:
		if isRun(wire.KindRunner, act.Name) && earlier.status() != store.StepSucceeded {
			return &redo{Run: earlier.Work[0]}, nil
		}
	case interface{ passed(answer) bool }:
		return a.redoOnAgents(earlier, act.passed)
	}
	return nil, nil
}

func (a *advance) redoOnAgents(earlier *step, passed func(answer) bool) (*redo, error) {
	answers, err := a.answers(earlier)
	again := &redo{}
	for _, each := range answers {
		if passed(each) {
			again.Passed = append(again.Passed, each)
		} else {
			again.Agents = append(again.Agents, each.Agent)
		}
	}
	// The step failed by a check of its own, which names no agent.
	if len(again.Agents) == 0 {
		return nil, err
	}
	return again, err
}
