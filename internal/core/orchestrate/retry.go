package orchestrate

// This file repeats what failed in a job or a run. Each has at most one retry, which commits with the mark on its row,
// so that no part which has since succeeded is done again.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/orchestrate/plan"
	"github.com/brine-sh/brine/internal/core/roster"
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
	// Unmatched lists those of the agents whose pillar failed, and which the target must be matched against again.
	Unmatched []string `json:"unmatched,omitempty"`
	// Passed holds the answers of the agents that succeeded.
	Passed []answer `json:"passed,omitempty"`
	// Run is a nested run to retry, and Runs has those of parallel runners by their ids.
	Run  string            `json:"run,omitempty"`
	Runs map[string]string `json:"runs,omitempty"`
}

type retryArgs struct {
	JID string `arg:"jid,required" help:"The job that failed or was cancelled."`
}

// Its commit can lose to another caller's.
var errJustRetried = errors.New("the job has just been retried")

func (o *Orchestrator) retry(call *module.Call, args retryArgs) (any, error) {
	for {
		job, err := o.lastTry(call.Context, args.JID)
		if err != nil {
			return nil, err
		}
		jid, err := o.retryOnce(call.Context, job, dispatch.Request{
			Kind: job.Kind, Function: job.Function, Args: value.Listify(job.Args), Kwargs: job.Kwargs, TTL: job.TTL,
			Caller: dispatch.Trusted(call.Job.User), ParentJID: call.Job.JID, Metadata: value.DictOf("retry_of", job.JID),
			Returners: job.Returners,
		})
		if !errors.Is(err, errJustRetried) {
			return value.DictOf("jid", jid), err
		}
	}
}

// lastTry returns the job that a retry of jid repeats: that job or, if its retries have all failed, the last of them.
func (o *Orchestrator) lastTry(ctx context.Context, jid string) (store.Job, error) {
	job, err := o.Store.Job(ctx, jid)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return job, fmt.Errorf("there is no job %s", jid)
	case err != nil:
		return job, err
	case !mayBeRetried(job):
		return job, fmt.Errorf("only a job that failed or was cancelled can be retried, and the status of %s is %s",
			jid, job.Status)
	}
	if err := o.checkNotAStep(ctx, job); err != nil {
		return job, err
	}
	for job.RetriedBy != "" {
		next := job.RetriedBy
		job, err = o.Store.Job(ctx, next)
		switch {
		case err != nil:
			return job, fmt.Errorf("%s has been retried as %s: %w", jid, next, err)
		case !job.Ended():
			return job, fmt.Errorf("%s has already been retried as %s, which is still under way", jid, next)
		case !mayBeRetried(job):
			return job, fmt.Errorf("%s has already been retried as %s, which succeeded", jid, next)
		}
	}
	return job, nil
}

func mayBeRetried(job store.Job) bool {
	return job.Status == store.JobFailed || job.Status == store.JobCancelled
}

// checkNotAStep refuses the job of a step, which a retry of its run would repeat too. A run that succeeded has none.
func (o *Orchestrator) checkNotAStep(ctx context.Context, job store.Job) error {
	run := job
	for run.Step != "" {
		above, err := o.Store.Job(ctx, run.ParentJID)
		if errors.Is(err, store.ErrNotFound) || err == nil && above.Status == store.JobSucceeded {
			break
		} else if err != nil {
			return err
		}
		run = above
	}
	if run.JID == job.JID {
		return nil
	} else if run.RetriedBy != "" {
		return fmt.Errorf("%s is a step of the run %s, which has already been retried as %s", job.JID,
			run.JID, run.RetriedBy)
	}
	return fmt.Errorf("%s is a step of the run %s; retry that, so that the step is not repeated twice", job.JID, run.JID)
}

func (o *Orchestrator) retryOnce(ctx context.Context, job store.Job, request dispatch.Request) (jid string, err error) {
	carried, err := o.carryOver(ctx, o.Store.Queries, job.JID)
	if errors.Is(err, store.ErrNotFound) {
		request, err = o.narrowToFailed(ctx, job, request)
	}
	if err != nil {
		return "", err
	}
	prepared, err := o.Dispatcher.Prepare(ctx, request)
	if err != nil {
		return "", err
	}
	err = o.Store.Write(ctx, func(tx *store.Tx) error {
		jobs, err := o.Dispatcher.Insert(tx, prepared)
		if err != nil {
			return err
		}
		jid = jobs[0].JID
		if err := tx.MarkRetried(ctx, job.JID, jid); errors.Is(err, store.ErrNotFound) {
			return errJustRetried
		} else if err != nil || carried == nil {
			return err
		}
		return o.insertRetry(ctx, tx, jobs[0].Job, carried)
	})
	return jid, err
}

// narrowToFailed aims the retry of a job that has no plan at the agents where it did not succeed.
func (o *Orchestrator) narrowToFailed(
	ctx context.Context, job store.Job, request dispatch.Request,
) (dispatch.Request, error) {
	request.OnServer = job.Kind == wire.KindModule && job.TargetType == ""
	if job.Kind != wire.KindModule || request.OnServer {
		return request, nil
	}
	if request.Several = wire.Split(job.Function, job.Args); request.Several != nil {
		request.Function, request.Args = "", nil
	}
	tasks, err := o.Store.TaskStatuses(ctx, job.JID)
	if err != nil {
		return request, err
	}
	failed, err := o.missedBy(ctx, job)
	if err != nil {
		return request, err
	}
	for _, task := range slices.DeleteFunc(tasks, store.Task.Succeeded) {
		failed = append(failed, task.Agent)
	}
	request.Target, request.TargetType = value.From(failed), target.List
	request.BatchWait, request.FailHard = job.BatchWait, job.FailHard
	if job.Batch > 0 {
		request.Batch = fmt.Sprint(job.Batch)
	}
	return request, nil
}

// missedBy returns the ids that a job's target names and that got no task. Agents whose pillar failed may never have
// been meant, so the target is matched against them again.
func (o *Orchestrator) missedBy(ctx context.Context, job store.Job) ([]string, error) {
	query := roster.Query{Target: job.Target, Type: job.TargetType}
	if len(job.Missing) == 0 {
		return nil, nil
	}
	if compiled, err := o.Roster.Compile(query); err != nil || !compiled.NeedsPillar() {
		return slices.Clone(job.Missing), err
	}
	matches, err := o.Roster.Resolve(ctx, query)
	if err != nil {
		return nil, err
	}
	matches = matches.Among(job.Missing)
	if len(matches.Missing) > 0 {
		return nil, fmt.Errorf("the target needs the pillar of %s, which does not compile",
			strings.Join(matches.Missing, ", "))
	}
	return matches.IDs(), nil
}

// dispatchOrRetry makes the jobs of a step that calls runners. A request that has the id of an earlier run in the same
// place becomes a retry of that, unless it failed before it had a plan.
func (a *advance) dispatchOrRetry(index int, requests []dispatch.Request, earlier []string) error {
	carried := make([]*snapshot, len(requests))
	if len(a.steps[index].Attempts) == 0 && slices.ContainsFunc(earlier, func(jid string) bool { return jid != "" }) {
		var err error
		carried, err = weigh(a, index, Cost{Unknown: true},
			func(ctx context.Context, db store.Queries) ([]*snapshot, error) {
				return a.carryOverEach(ctx, db, earlier)
			})
		if err != nil {
			return err
		}
	}
	for i := range requests {
		if carried[i] != nil {
			requests[i].Metadata = value.DictOf("retry_of", earlier[i])
		}
	}
	jobs, err := a.dispatch(index, requests...)
	for i := 0; i < len(jobs) && err == nil; i++ {
		if carried[i] == nil {
			continue
		}
		if err = a.tx.MarkRetried(a.ctx, earlier[i], jobs[i].JID); err == nil || errors.Is(err, store.ErrNotFound) {
			err = a.insertRetry(a.ctx, a.tx, jobs[i].Job, carried[i])
		}
	}
	return err
}

func (o *Orchestrator) carryOverEach(ctx context.Context, db store.Queries, jids []string) ([]*snapshot, error) {
	carried := make([]*snapshot, len(jids))
	for i, jid := range jids {
		var err error
		carried[i], err = o.carryOver(ctx, db, jid)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	return carried, nil
}

// insertRetry makes a new job a run. A River job starts it, since the caller may be in the middle of moving another on.
func (o *Orchestrator) insertRetry(ctx context.Context, tx *store.Tx, job store.Job, carried *snapshot) error {
	if _, err := tx.ClaimAll(ctx, job.JID); err != nil {
		return err
	}
	again := *carried.script
	again.User = job.User
	tx.Enqueue(WatchArgs{JID: job.JID}, nil)
	return o.insert(ctx, tx, job.JID, &again, carried.steps)
}

// carryOver returns how a retry of a run that has ended begins, or store.ErrNotFound if that job has no plan.
func (o *Orchestrator) carryOver(ctx context.Context, db store.Queries, jid string) (*snapshot, error) {
	earlier, err := o.read(ctx, db, jid)
	if err != nil {
		return nil, err
	}
	carried := &snapshot{script: earlier.script, steps: pendingSteps(len(earlier.steps))}
	room := int64(mostBytesForStep)
	for i, keep := range plan.Keepable(&earlier.Plan, progressOf(earlier.steps)) {
		if keep {
			carried.steps[i] = earlier.steps[i]
			carried.steps[i].Kept = true
			continue
		}
		carried.steps[i].Redo, err = earlier.redoOf(ctx, db, i, &room)
		if err != nil {
			return nil, err
		}
	}
	return carried, nil
}

// onAgents is a kind of step whose retry goes only to the agents that failed.
type onAgents interface {
	passed(answer) bool
	condense(task store.Task, fits bool) (kept any, whole bool)
}

// redoOf says what is left to do of a step, and takes the returns that it keeps out of room.
func (s *snapshot) redoOf(ctx context.Context, db store.Queries, index int, room *int64) (*redo, error) {
	earlier := s.steps[index]
	if len(earlier.Work) == 0 || s.isDryRun(index) {
		return earlier.Redo, nil
	}
	if len(earlier.FailedParts) > 0 {
		return &redo{Agents: earlier.FailedParts, Unmatched: earlier.unmatched(), Runs: earlier.FailedRuns}, nil
	}
	// Arguments that do not bind made no job.
	switch bound, _, _ := actionOf(s.Steps[index].Chunk, earlier.Arguments); act := bound.(type) {
	case runnerStep:
		if isRun(wire.KindRunner, act.Name) && earlier.status() != store.StepSucceeded {
			return &redo{Run: earlier.Work[0]}, nil
		}
	case rolloutStep:
		// It begins again with its first wave, since the agents that passed may have been rolled back.
	case onAgents:
		tasks, err := db.TasksWithSmallResults(ctx, earlier.Work...)
		if err != nil {
			return nil, err
		}
		read, err := readResults(ctx, db, tasks, *room, act.condense)
		*room -= read.bytes
		return redoOnAgents(earlier, answersOf(earlier, read.tasks), act), err
	}
	return nil, nil
}

func redoOnAgents(earlier *step, answers []answer, act onAgents) *redo {
	again := &redo{Unmatched: earlier.unmatched()}
	for _, each := range answers {
		if act.passed(each) {
			again.Passed = append(again.Passed, each)
		} else {
			again.Agents = append(again.Agents, each.Agent)
		}
	}
	// The step failed by a check of its own, which names no agent.
	if len(again.Agents) == 0 {
		return nil
	}
	return again
}
