package state

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/sls"
	"github.com/brine-sh/brine/internal/sys/panics"
)

// Executor runs single states, with their conditions, slots, checks and retries. Requisites are its caller's affair.
type Executor struct {
	// Call is in test mode if its opts say so.
	Call      *module.Call
	Functions Resolver
	// History may be nil.
	History History
	// Mock evaluates conditions, and calls no state function.
	Mock bool
}

// Execute runs a state, for a decision that runs it.
func (e Executor) Execute(chunk *sls.Chunk, decision Decision) Result {
	function, err := e.resolve(chunk)
	if err != nil {
		return failure("%v", err)
	}
	result := e.withRetries(chunk, function, function.Plan)
	if decision != React || function.Watch == nil || result.Triggers() || result.SkipWatch {
		return result
	}
	reaction := e.withRetries(chunk, function, function.Watch)
	if result.Verdict == Failed && reaction.Verdict != Failed {
		reaction.Warnings = append(reaction.Warnings, "the state itself failed before its watch fired: "+result.Comment)
	}
	reaction.Started, reaction.Duration = result.Started, result.Duration+reaction.Duration
	reaction.content, reaction.reacted = result.content, result.Verdict == Succeeded
	return reaction
}

// Notify runs a state's watch handler alone, as listen does.
func (e Executor) Notify(chunk *sls.Chunk) Result {
	function, err := e.resolve(chunk)
	if err != nil {
		return failure("%v", err)
	}
	if function.Watch == nil {
		return failure("%s%s has no reaction to changes, and so cannot listen", position(chunk), chunk.Function())
	}
	return e.withRetries(chunk, function, function.Watch)
}

func (e Executor) resolve(chunk *sls.Chunk) (*Function, error) {
	if _, isText := value.AsString(chunk.Name()); !isText && value.Truth(chunk.Name()) {
		return nil, fmt.Errorf("%sthe name %s is not formed as a string, but is a %s; put it in quotes",
			position(chunk), value.Repr(chunk.Name()), value.TypeName(chunk.Name()))
	}
	function, err := e.Functions.Resolve(e.Call, chunk.Function())
	if _, missing := errors.AsType[*module.NotAvailableError](err); missing && chunk.SLS == "" {
		return nil, fmt.Errorf("%sSpecified state '%s' was not found\nReason: %w", position(chunk), chunk.Function(), err)
	} else if missing {
		return nil, fmt.Errorf("%sState '%s' was not found in SLS '%s'\nReason: %w", position(chunk),
			chunk.Function(), chunk.SLS, err)
	}
	return function, err
}

// Verify tells whether a state could be called at all.
func (e Executor) Verify(chunk *sls.Chunk) error {
	_, err := e.resolve(chunk)
	return err
}

func (e Executor) attempt(chunk *sls.Chunk, function *Function, planner Planner) Result {
	started := time.Now()
	step, umask, err := e.newStep(chunk)
	if err != nil {
		return failure("%s%v", position(chunk), err)
	}
	var result Result
	WithUmask(step.Context, umask, func(ctx context.Context) {
		step.Context = ctx
		result = e.perform(step, function, planner)
	})
	for _, warning := range step.warnings {
		result.Warnings = append(result.Warnings, position(chunk)+warning)
	}
	result.Started, result.Duration, result.content = started, time.Since(started), *step.content
	return result
}

func (e Executor) newStep(chunk *sls.Chunk) (*Step, *int, error) {
	// A command that fails inside a state is for that state to judge, and must not reach the job's retcode.
	call := e.Call.WithOwnRetcode()
	call.Context = shell.JobContext(call)
	umask, err := shell.ParseUmask(chunk.Low.Get("umask"))
	if runAs := chunk.Low.GetString("runas"); runAs != "" || umask != nil {
		call.Context = shell.WithDefaults(call.Context, runAs, nil)
	}
	step := &Step{
		Call: call, ID: chunk.ID, SLS: chunk.SLS, Env: chunk.Env, Low: chunk.Low, Chunk: chunk,
		functions: e.Functions, history: e.History, content: new([]byte),
	}
	call.Context = context.WithValue(call.Context, stepKey{}, step)
	if env := chunk.Low.Get("saltenv"); env != nil && !value.Truth(call.Opts().Get("lock_saltenv")) {
		step.Env = value.Str(env)
	}
	if step.Env == "" {
		step.Env = "base"
	}
	return step, umask, err
}

func (e Executor) perform(step *Step, function *Function, planner Planner) (result Result) {
	defer panics.Recover(step.Host.Log, function.Name, func(fault error) { result = failure("%v", fault) })
	result, held, err := conditions(step)
	if err != nil {
		return failure("%s%v", position(step.Chunk), err)
	}
	if !held {
		if result, err = e.call(step, function, planner); isMisuse(err) {
			return failure("%s%s: %v", position(step.Chunk), step.Chunk.Function(), err)
		}
	}
	// A check would judge a dry run by a change that has not been made.
	if step.Low.Has("check_cmd") && !declares(function, "check_cmd") && result.Verdict != Pending {
		return checked(step, result)
	}
	return result
}

// isMisuse tells a fault in the state's declaration from a failure on the host. No check_cmd can excuse it.
func isMisuse(err error) bool {
	_, badArgument := errors.AsType[*decl.ArgumentError](err)
	return badArgument || isUnsafe(err)
}

func isUnsafe(err error) bool {
	_, unsafe := errors.AsType[*shell.UnsafeTextError](err)
	return unsafe
}

func (e Executor) call(step *Step, function *Function, planner Planner) (Result, error) {
	if e.Mock {
		return Result{Verdict: Succeeded, Comment: "Not called, mocked"}, nil
	}
	if allowed, err := meetsGlobalConditions(step); err != nil {
		return failure("global_state_conditions: %v", err), err
	} else if !allowed {
		return Result{Verdict: Pending, Comment: "Failed to meet global state conditions. State not called."}, nil
	}
	kwargs, err := fillSlots(step, argumentsOf(step.Low, function))
	if err != nil {
		return failure("%s%v", position(step.Chunk), err), err
	}
	plan, err := planner(step, kwargs)
	if err != nil {
		return failure("%v", err), err
	}
	result, err := step.carryOut(plan)
	if name := kwargs.Get("name"); !result.Extra.Has("name") && !value.Equal(name, step.Chunk.Name()) {
		result.Extra = result.Extra.Clone()
		result.Extra.Set("name", name)
	}
	return result, err
}

func declares(function *Function, name string) bool {
	return function.Signature != nil && function.Signature().Has(name)
}

// argumentsOf copies what is meant for the function, which is then free to change it.
func argumentsOf(low *value.Dict, function *Function) *value.Dict {
	kwargs := value.NewDict()
	for key, item := range low.All() {
		name := value.Str(key)
		if !IsGlobalArgument(name) && !isBeaconArgument(function, name) || declares(function, name) {
			kwargs.Set(key, value.Copy(item))
		}
	}
	return kwargs
}

// IsGlobalArgument tells whether a key of a state's declaration is for the engine, and not for its function.
func IsGlobalArgument(name string) bool {
	switch name {
	case "state", "fun", "__id__", "__sls__", "__env__", "__orchestration_jid__", "order", "saltenv",
		"require", "require_any", "require_in", "watch", "watch_any", "watch_in", "listen", "listen_in", "use", "use_in",
		"onchanges", "onchanges_any", "onchanges_in", "onfail", "onfail_any", "onfail_all", "onfail_in", "onfail_stop",
		"prereq", "prereq_in", "prerequired", "onlyif", "unless", "creates", "check_cmd", "cmd_opts_exclude",
		"failhard", "retry", "parallel", "aggregate", "fire_event", "runas", "runas_password", "umask", "no_log",
		"reload_modules", "force_reload_modules", "reload_grains", "reload_pillar":
		return true
	}
	return false
}
