package orchestrate

// This file is the one way in which a run changes. update locks the run and shows it what has happened: new events, the
// caller's news, agents that are back, and timers that are due. It then asks the plan what can start, starts that, and
// stores the steps that changed, all in the caller's transaction. So a step's result and the start of the next commit
// together, or not at all. What a step does is in attempt.go, and how slow work stays out of the transaction in
// slow.go.

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/orchestrate/plan"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/pause"
	"github.com/brine-sh/brine/store"
)

var errNoOpenRun = errors.New("no orchestration with that jid is under way")

// advance is one transaction's work on one locked run.
type advance struct {
	*Orchestrator
	*script
	ctx context.Context
	tx  *store.Tx
	run store.LockedRun
	// steps has the progress of each of the plan's Steps. It shares with the snapshot all but those in changed.
	steps   []*step
	changed map[int]bool
	// marks are shared with the snapshot too, until marksChanged.
	marks        pause.Marks
	marksChanged bool
	// unshared says that the transaction is for this run alone, and watching that the caller is the River job which
	// keeps the run's timer, and will come back by itself.
	unshared, watching bool
	// lookAgain asks for another advance soon, for news that no event will bring.
	lookAgain bool
	// slow is set while a River job takes up its step.
	slow *slowWork
	// abandoned lists the jobs to cancel, and fault is why the run ended without running.
	abandoned []string
	fault     string
	// cancelled says that the run's job was cancelled, and cancelledBy by whom.
	cancelled   bool
	cancelledBy string
}

// update locks a run, lets change alter it, starts all that can then start, and stores the outcome.
func (o *Orchestrator) update(ctx context.Context, tx *store.Tx, jid string, change func(*advance) error) error {
	run, err := tx.LockRun(ctx, jid)
	if errors.Is(err, store.ErrNotFound) || err == nil && run.Ended {
		return errNoOpenRun
	} else if err != nil {
		return err
	}
	before, err := o.load(ctx, tx, run.Run)
	if err != nil {
		return err
	}
	if !run.AgentAlive {
		run.Agent = o.Dispatcher.BuiltInAgent
	}
	a := &advance{
		Orchestrator: o, script: before.script, ctx: ctx, tx: tx, run: run,
		steps: slices.Clone(before.steps), changed: map[int]bool{}, marks: before.marks,
	}
	for _, part := range []func() error{
		a.hearEvents, func() error { return change(a) }, a.seeBoots, a.wakeDue, a.schedule,
	} {
		if err := part(); err != nil {
			return err
		}
	}
	if err := a.save(before); err != nil {
		return err
	}
	// These come last, because ending a job comes back here, for this run or those above and below it.
	if err := a.announceWaiting(before); err != nil {
		return err
	}
	if err := a.cancelAbandoned(); err != nil || !a.run.Ended {
		return err
	}
	return a.finish()
}

// edit returns a step that may be changed.
func (a *advance) edit(index int) *step {
	if !a.changed[index] {
		a.changed[index], a.steps[index] = true, a.steps[index].clone()
	}
	return a.steps[index]
}

func progressOf(steps []*step) []plan.Progress {
	progress := make([]plan.Progress, len(steps))
	for i, each := range steps {
		progress[i] = each.Progress
	}
	return progress
}

// collect takes note of jobs that have ended, and goes on with each step that awaits no more.
func (a *advance) collect(ended []string) error {
	hasEnded := make(map[string]bool, len(ended))
	for _, jid := range ended {
		hasEnded[jid] = true
	}
	isAmong := func(jid string) bool { return hasEnded[jid] }
	for i, each := range a.steps {
		if !slices.ContainsFunc(each.Awaited, isAmong) {
			continue
		}
		each = a.edit(i)
		each.Awaited = slices.DeleteFunc(slices.Clone(each.Awaited), isAmong)
		each.Asking = slices.DeleteFunc(slices.Clone(each.Asking), isAmong)
		if len(each.Awaited) == 0 {
			if err := a.resume(i); err != nil {
				return err
			}
		}
	}
	return nil
}

// wakeDue goes on with each step whose time has come.
func (a *advance) wakeDue() error {
	for i, each := range a.steps {
		if each.hasTimer() && !each.WakeAt.After(a.run.Now) {
			if err := a.resume(i); err != nil {
				return err
			}
		}
	}
	return nil
}

// schedule starts all that can start, and ends the run once nothing is left. It repeats because a step can end as it
// starts: in a dry run, or with a target that matches nothing.
func (a *advance) schedule() error {
	if a.run.Ended {
		return nil
	} else if !a.run.Admitted {
		a.awaitLock()
		return nil
	}
	for again := true; again; {
		a.withdrawApprovals()
		moves, over := plan.Next(&a.Plan, progressOf(a.steps))
		again = false
		for _, move := range moves {
			if a.killAt(move.Step) {
				again = true
				break
			}
			if err := a.apply(move); err != nil {
				return err
			}
			again = again || a.steps[move.Step].Phase != move.Phase || plan.Halts(a.Steps[move.Step], move.Progress)
		}
		if over && !again {
			a.endRun()
		}
	}
	return nil
}

func (a *advance) apply(move plan.Move) error {
	moved := a.edit(move.Step)
	moved.Progress, moved.React, moved.StartedAt = move.Progress, move.React, a.run.Now
	switch move.Phase {
	case plan.Running:
		return a.beginUnlessPaused(move.Step)
	case plan.Ended:
		a.end(move.Step, *move.Result)
	default:
		moved.EndedAt = a.run.Now
		if moved.Result != nil {
			moved.Result.Started = a.run.Now
		}
	}
	return nil
}

// dispatch makes the jobs of a step's present stage.
func (a *advance) dispatch(index int, requests ...dispatch.Request) ([]store.NewJob, error) {
	prepared := make([]*dispatch.Prepared, len(requests))
	for i, request := range requests {
		var err error
		if prepared[i], err = a.Dispatcher.Prepare(a.ctx, a.asStep(index, request)); err != nil {
			return nil, err
		}
	}
	jobs, err := a.Dispatcher.Insert(a.tx, prepared...)
	for _, job := range jobs {
		a.await(index, job.JID)
	}
	return jobs, err
}

func (a *advance) asStep(index int, request dispatch.Request) dispatch.Request {
	request.Caller, request.BuiltInAgent = dispatch.Trusted(a.User), a.run.Agent
	request.ParentJID, request.Step = a.run.JID, cmp.Or(a.Steps[index].Chunk.ID, "(no id)")
	request.Quiet = value.Truth(a.Steps[index].Chunk.Low.Get("no_log"))
	return request
}

// await makes a step wait for the end of a job.
func (a *advance) await(index int, jid string) {
	waiting := a.edit(index)
	waiting.AllJIDs = append(waiting.AllJIDs, jid)
	waiting.Latest, waiting.Awaited = append(slices.Clip(waiting.Latest), jid), append(slices.Clip(waiting.Awaited), jid)
	if waiting.Stage == stageWork {
		waiting.Work = waiting.Latest
	}
}

// save stores what has changed since the snapshot, and makes the next one.
func (a *advance) save(before *snapshot) error {
	rows := make([]store.RunStep, 0, len(a.changed))
	for _, index := range slices.Sorted(maps.Keys(a.changed)) {
		if a.steps[index].Phase == plan.Pending && a.steps[index].Redo == nil {
			continue
		}
		row, err := a.steps[index].row(a.Host.Secrets, index, a.Steps[index])
		if err != nil {
			return err
		}
		rows = append(rows, row)
	}
	if len(rows) > 0 || a.marksChanged {
		a.run.Revision, a.run.Sequence = rand.Int64(), a.run.Sequence+1
	}
	a.setTimer()
	a.run.SeenSeq = a.run.LastSeq
	a.run.Unapproved = a.run.Ended && plan.LacksApproval(&a.Plan, progressOf(a.steps))
	a.tx.SaveRun(a.run.Run, rows, a.awaitTags(before))
	if a.run.Ended {
		a.remember(a.run.JID, nil)
	} else {
		a.remember(a.run.JID, &snapshot{script: a.script, revision: a.run.Revision, steps: a.steps, marks: a.marks})
	}
	return nil
}
