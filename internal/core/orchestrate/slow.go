package orchestrate

// This file keeps slow work out of transactions.
//
// A step passes whatever may be slow through weigh. Cheap work is done there and then. Otherwise the step is put off:
// it stays running, and a River job commits with it. That job takes the step up in three parts: a transaction that goes
// as far as the slow work and is rolled back; the work itself, with no lock held; and a second transaction in which
// weigh gives the outcome. So a step must change nothing before it calls weigh that it cannot do twice.

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/riverqueue/river"

	"github.com/brine-sh/brine/store"
)

// LongestSlowWork is the time after which a step fails, if its target is not resolved or its results are not read.
const LongestSlowWork = 30 * time.Minute

var (
	errPutOff   = errors.New("the step has been put off")
	errRollBack = errors.New("the step's slow work comes first")
)

// Cost describes a piece of work before it is done.
type Cost struct {
	// Pillars and Grains count the agents of which a target may read them.
	Pillars, Grains int
	// Bytes counts those of results, and Events the events to search.
	Bytes, Events int64
	// AfterCommit says that it cannot be done until the transaction at hand has committed, and Unknown that there is no
	// telling its size beforehand.
	AfterCommit, Unknown bool
}

// StepArgs is the River job that takes up a step which was put off.
type StepArgs struct {
	JID  string `json:"jid"`
	Step int    `json:"step"`
	// Ticket is the step's when the job was made. With any other, the step has moved on and the job does nothing.
	Ticket int64 `json:"ticket"`
}

// Kind implements river.JobArgs.
func (StepArgs) Kind() string { return "advance_step" }

// putOff marks a step that waits for its River job.
type putOff struct {
	Ticket int64 `json:"ticket"`
	// Starting says that its work has yet to start. Otherwise it is to be resumed.
	Starting bool `json:"starting,omitempty"`
}

// slowWork is the one piece of work that a River job does for its step.
type slowWork struct {
	step int
	do   func(context.Context) (any, error)
	// done says that outcome and err are set.
	done    bool
	outcome any
	err     error
}

// weigh returns what work does, or else an error that the step must pass on. Work may run after the transaction has
// gone, so it must use its own arguments and nothing of the advance.
func weigh[T any](
	a *advance, index int, cost Cost, work func(context.Context, store.Queries) (T, error),
) (outcome T, err error) {
	queue := a.QueueFor(cost)
	if queue == "" {
		return work(a.ctx, a.tx.Queries)
	}
	if slow := a.slow; slow != nil && slow.step == index {
		a.slow = nil
		if known, ok := slow.outcome.(T); slow.done && ok {
			return known, slow.err
		}
		slow.do = func(ctx context.Context) (any, error) { return work(ctx, a.Store.Queries) }
		return outcome, errRollBack
	}
	ticket := rand.Int64()
	a.edit(index).PutOff = &putOff{Ticket: ticket}
	a.tx.Enqueue(StepArgs{JID: a.run.JID, Step: index, Ticket: ticket}, &river.InsertOpts{Queue: queue})
	return outcome, errPutOff
}

// TakeUp does the slow work of a step that was put off, and moves its run on.
func (o *Orchestrator) TakeUp(ctx context.Context, args StepArgs) error {
	slow := &slowWork{step: args.Step}
	for {
		err := o.Store.Write(ctx, func(tx *store.Tx) error {
			return o.update(ctx, tx, args.JID, func(a *advance) error { return a.takeUp(args, slow) })
		})
		if errors.Is(err, errNoOpenRun) {
			return nil
		} else if !errors.Is(err, errRollBack) {
			return err
		}
		limited, cancel := context.WithTimeoutCause(ctx, LongestSlowWork,
			fmt.Errorf("its target or its results took the server more than %g minutes", LongestSlowWork.Minutes()))
		slow.outcome, slow.err = slow.do(limited)
		slow.done = true
		if limited.Err() != nil {
			slow.err = context.Cause(limited)
		}
		cancel()
		if ctx.Err() != nil || store.Unavailable(slow.err) {
			return slow.err
		}
	}
}

func (a *advance) takeUp(args StepArgs, slow *slowWork) error {
	a.unshared = true
	mark := a.steps[args.Step].PutOff
	if mark == nil || mark.Ticket != args.Ticket {
		return nil
	}
	a.edit(args.Step).PutOff = nil
	a.slow = slow
	defer func() { a.slow = nil }()
	if mark.Starting {
		return a.startWork(args.Step)
	}
	return a.resume(args.Step)
}
