package orchestrate

// This file turns an orchestration's files into a stored run. It is the work of a task of the server's built-in agent,
// so templates are rendered outside any transaction.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/builtin/states"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/orchestrate/plan"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/sls"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

const (
	deepestNesting  = 20
	longestLockName = 200
)

// runOptions are brine's own arguments to an orchestration.
type runOptions struct {
	Lanes       any           `arg:"lanes,keyword" help:"Run each agent's steps on their own: True, or how many at once, as a number or a percentage."`
	MaxFailures int           `arg:"max_failures,keyword" default:"1" help:"Start no more lanes once this many have failed; 0 for no limit."`
	Lock        string        `arg:"lock,keyword" help:"Runs that name the same lock take turns."`
	LockTimeout time.Duration `arg:"lock_timeout,keyword" default:"86400" help:"Seconds to wait for the lock."`
}

// begin renders a plan and stores it. The job's task then belongs to the run, so what this returns is dropped; only a
// fault in the plan is a result.
func (o *Orchestrator) begin(from *module.Call, source states.Source, options runOptions, bare bool) (any, error) {
	script := &script{
		Server: o.Host.ID, User: from.Job.User, Bare: bare, Lock: options.Lock, LockTimeout: options.LockTimeout,
	}
	err := o.checkNesting(from, options.Lock)
	if err == nil {
		err = o.render(module.NewCall(from.Context, o.Host, from.Job), source, options, script)
	}
	if err != nil {
		faults, listed := errors.AsType[sls.Errors](err)
		if !listed {
			faults = sls.Errors{err.Error()}
		}
		from.SetRetcode(1)
		return script.wrap(o.Host.Secrets.Value(value.From([]string(faults))), true).Return.V, nil
	}
	return nil, o.throughOutage(from, func() error {
		return o.Store.Write(from.Context, func(tx *store.Tx) error {
			if err := o.insert(from.Context, tx, from.Job.JID, script, pendingSteps(len(script.Steps))); err != nil {
				return err
			}
			return o.update(from.Context, tx, from.Job.JID, func(*advance) error { return nil })
		})
	})
}

// throughOutage tries until the database answers. A task runs only once, and must not fail for no fault of its own.
func (o *Orchestrator) throughOutage(call *module.Call, attempt func() error) error {
	return o.Store.Signals.Until(call.Context, store.JobTopic(call.Job.JID), func() (bool, error) {
		return true, attempt()
	})
}

func (o *Orchestrator) checkNesting(call *module.Call, lock string) error {
	if len(lock) > longestLockName || store.CleanText(lock) != lock {
		return fmt.Errorf("a lock's name must be text of at most %d bytes", longestLockName)
	}
	var above []string
	err := o.throughOutage(call, func() (err error) {
		above, err = o.Store.LocksAbove(call.Context, call.Job.JID)
		return err
	})
	switch {
	case len(above) >= deepestNesting:
		return fmt.Errorf("orchestrations are nested more than %d deep", deepestNesting)
	case lock != "" && slices.Contains(above, lock):
		return fmt.Errorf("the lock '%s' is held by a run that this one is part of, so it would never be free", lock)
	}
	return err
}

func (o *Orchestrator) render(call *module.Call, source states.Source, options runOptions, into *script) error {
	compiled, call, err := states.Compile(call, source)
	if err != nil {
		return err
	}
	opts := call.Opts()
	into.Test, into.FailHard, into.StateEvents = value.Truth(opts.Get("test")), value.Truth(opts.Get("failhard")),
		value.Truth(opts.Get("state_events"))
	into.SaltEnv, into.PillarEnv = opts.GetString("saltenv"), opts.GetString("pillarenv")
	if into.Pillar, err = call.Pillar(); err != nil {
		return err
	}
	built, err := plan.Build(compiled, opts)
	if err != nil {
		return err
	}
	into.Plan = *built
	if len(built.Steps) == 0 {
		return errors.New("the orchestration has no steps")
	}
	if err := o.verify(call, built.Steps); err != nil {
		return err
	}
	return addLanes(&into.Plan, options)
}

func addLanes(into *plan.Plan, options runOptions) error {
	if text := strings.ToLower(value.Str(options.Lanes)); options.Lanes == nil || text == "false" {
		return nil
	}
	into.MaxFailures = options.MaxFailures
	into.AssignLanes(func(step plan.Step) string {
		bound, _, _ := actionOf(step.Chunk, nil)
		if named, ok := bound.(interface{ laneAgent() string }); ok {
			return named.laneAgent()
		}
		return ""
	})
	if strings.EqualFold(value.Str(options.Lanes), "true") {
		return nil
	}
	limit, err := dispatch.BatchSize(value.Str(options.Lanes), into.LaneAgents())
	if err != nil {
		return fmt.Errorf("'lanes' must be True, a positive number or a percentage, not %s", value.Repr(options.Lanes))
	}
	return into.LimitLanes(limit)
}

// verify finds what would make a step fail whatever happens before it, so that no step starts in vain.
func (o *Orchestrator) verify(call *module.Call, steps []plan.Step) error {
	var faults sls.Errors
	// Once a step has synced users' code, more functions may exist than do now.
	synced := false
	for _, step := range steps {
		if step.Role == plan.Prediction {
			continue
		}
		err := o.verifyStep(call, step)
		if _, missing := errors.AsType[*module.NotAvailableError](err); err != nil && (!missing || !synced) {
			faults = append(faults, fmt.Sprintf("%s: %v", step.Where(), err))
		}
		synced = synced || strings.Contains(value.Str(step.Chunk.Low), "saltutil.sync_") ||
			step.Chunk.Low.Has("reload_modules")
	}
	if len(faults) > 0 {
		return faults
	}
	return nil
}

func (o *Orchestrator) verifyStep(call *module.Call, step plan.Step) error {
	if !isSaltStep(step.Chunk) {
		_, err := state.ResolverFor(call, o.States).Resolve(call, step.Chunk.Function())
		return err
	}
	if step.Role == plan.Listener {
		return fmt.Errorf("%s has no reaction to changes, and so cannot listen; use onchanges", step.Chunk.Function())
	}
	bound, _, err := actionOf(step.Chunk, nil)
	if _, missing := errors.AsType[*module.NotAvailableError](err); missing {
		// No sync can add a salt.* state.
		return errors.New(err.Error())
	} else if hasSlot(step.Chunk.Low, 0) {
		return nil
	}
	switch act := bound.(type) {
	case nil:
	case runnerStep:
		return errors.Join(err, o.verifyCall(call, wire.KindRunner, act.Name))
	case wheelStep:
		return errors.Join(err, o.verifyCall(call, wire.KindWheel, act.Name))
	case approvalStep:
		return errors.Join(err, act.Approvers.Check(o.externalAuth()))
	case rolloutStep:
		return cmp.Or(err, act.check(), act.Approvers.Check(o.externalAuth()))
	case parallelStep:
		for _, each := range act.Runners {
			err = errors.Join(err, o.verifyCall(call, wire.KindRunner, each.Name))
		}
	case interface{ check() error }:
		if err == nil {
			err = act.check()
		}
	}
	return err
}

func (o *Orchestrator) verifyCall(call *module.Call, kind, name string) error {
	_, err := o.Resolvers.Resolver(kind).Resolve(call, name)
	return err
}

// insert stores a new run, with the steps that a retry carries over.
func (o *Orchestrator) insert(ctx context.Context, tx *store.Tx, jid string, script *script, steps []*step) error {
	encoded, err := json.Marshal(script)
	if err != nil {
		return fmt.Errorf("the plan cannot be stored: %w", err)
	}
	run := store.Run{
		JID: jid, Agent: o.Dispatcher.BuiltInAgent, Revision: rand.Int64(), Sequence: 1, LockName: script.Lock,
	}
	if err := tx.InsertRun(ctx, run, encoded, tagsOfWaits(script.Steps)); err != nil {
		return err
	}
	tx.LockPauses(jid)
	marks, err := readMarks(ctx, tx.Queries, jid)
	if err != nil {
		return err
	}
	for _, planned := range script.Steps {
		tx.KeepMasked(planned.Chunk.ID, planned.Chunk.Low)
	}
	var rows []store.RunStep
	for i, each := range steps {
		if each.Kept || each.Redo != nil {
			row, err := each.row(o.Host.Secrets, i, script.Steps[i])
			if err != nil {
				return err
			}
			rows = append(rows, row)
		}
	}
	tx.SaveSteps(run, rows)
	o.remember(jid, &snapshot{script: script, revision: run.Revision, steps: steps, marks: marks})
	return nil
}
