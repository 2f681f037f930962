package orchestrate

// This file takes one step through an attempt. The stages are a gate (conditions and slots, on the server's host), the
// work, and a check (check_cmd and fail_function, on the host again); most steps have only the work. Each stage makes
// jobs or sets a time and returns, and a later advance calls resume. A failed attempt may pause, and begin again.

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/orchestrate/plan"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/store"
)

// action is what one kind of step does. Each method returns the result of the work, or nil if it goes on: then it has
// made jobs or set a time, and resume is called when all those jobs have ended or that time has come.
type action interface {
	start(a *advance, index int) (*state.Result, error)
	resume(a *advance, index int) (*state.Result, error)
}

func (s *script) isDryRun(index int) bool {
	return s.Test || s.Steps[index].Role == plan.Prediction
}

// begin starts an attempt.
func (a *advance) begin(index int) error {
	beginning := a.edit(index)
	beginning.attempt, beginning.Unapproved, beginning.Rollout = attempt{}, false, nil
	if needsGate(a.Steps[index].Chunk) {
		return a.startOnHost(index, stageGate, nil)
	}
	return a.startWork(index)
}

func (a *advance) startWork(index int) error { return a.work(index, true) }

// work starts or resumes a step's work.
func (a *advance) work(index int, starting bool) error {
	working := a.edit(index)
	if working.Stage != stageWork {
		working.Stage, working.Latest = stageWork, nil
	}
	var result *state.Result
	act, warnings, err := actionOf(a.Steps[index].Chunk, working.Arguments)
	switch {
	case err != nil:
	case starting:
		result, err = act.start(a, index)
	default:
		result, err = act.resume(a, index)
	}
	if errors.Is(err, errPutOff) {
		working.PutOff.Starting = starting
	}
	result, err = a.outcome(index, result, err)
	if result == nil {
		return err
	}
	result.Warnings = append(result.Warnings, warnings...)
	return a.worked(index, *result)
}

// outcome returns a stage's result, or nil if the stage goes on. An error becomes the step's failure, unless it is one
// for which the transaction must be tried again.
func (a *advance) outcome(index int, result *state.Result, err error) (*state.Result, error) {
	switch {
	case err == nil:
		return result, nil
	case errors.Is(err, errPutOff):
		return nil, nil
	case errors.Is(err, errRollBack) || store.Unavailable(err) || a.ctx.Err() != nil:
		return nil, err
	}
	return failure("%s: %v", a.Steps[index].Where(), err), nil
}

// worked follows the end of an attempt's work.
func (a *advance) worked(index int, result state.Result) error {
	if needsCheck(a.Steps[index].Chunk) && result.Verdict != state.Pending {
		return a.startOnHost(index, stageCheck, &result)
	}
	return a.attempted(index, result)
}

// resume goes on with a step whose jobs have ended, or whose time has come.
func (a *advance) resume(index int) error {
	resumed := a.edit(index)
	switch resumed.Stage {
	case stageHeld:
		return a.endPause(index)
	case stagePause:
		return a.begin(index)
	case stageWork:
		return a.work(index, false)
	}
	result, err := a.resultFromHost(index)
	result, err = a.outcome(index, result, err)
	if result == nil {
		return err
	}
	if filled := result.Extra.GetDict(keyFilledArguments); resumed.Stage == stageGate && filled != nil {
		resumed.Arguments = filled
		return a.startWork(index)
	}
	return a.attempted(index, *result)
}

// attempted ends a step, or pauses it for another attempt.
func (a *advance) attempted(index int, result state.Result) error {
	tried := a.edit(index)
	retry, warnings := state.RetryOf(a.Steps[index].Chunk)
	if tried.Rollout != nil && tried.Rollout.Called {
		// Another attempt would undo a person's decision.
		retry = nil
	}
	if number := len(tried.Attempts) + 1; retry != nil && !a.isDryRun(index) && retry.Again(number, result) {
		tried.Attempts = append(tried.Attempts,
			fmt.Sprintf("Attempt %d: Returned a result of \"%s\", with the following comment: \"%s\"\n",
				number, value.Str(result.Verdict.Value()), result.Comment))
		tried.attempt = attempt{Stage: stagePause, WakeAt: a.run.Now.Add(retry.Pause())}
		return nil
	}
	result.Comment, result.Warnings = strings.Join(tried.Attempts, "")+result.Comment, append(result.Warnings, warnings...)
	a.end(index, result)
	return nil
}

// end gives a step its final result.
func (a *advance) end(index int, result state.Result) {
	ended := a.edit(index)
	result.Started, result.Duration = ended.StartedAt, a.run.Now.Sub(ended.StartedAt)
	if len(ended.Work) == 1 && isSaltStep(a.Steps[index].Chunk) {
		result.Extra = result.Extra.Clone()
		result.Extra.Set("__jid__", ended.Work[0])
	}
	ended.Phase, ended.Result, ended.EndedAt = plan.Ended, &result, a.run.Now
	a.abandoned = append(a.abandoned, ended.Awaited...)
	a.keepRelease(ended)
	ended.attempt = attempt{
		Work: ended.Work, Missing: ended.Missing, PillarsFailed: ended.PillarsFailed, Arguments: ended.Arguments,
	}
	a.announce(index, result)
}

// announce fires the event that a step's fire_event, or the state_events setting, asks for.
func (a *advance) announce(index int, result state.Result) {
	planned := a.Steps[index]
	fire := planned.Chunk.Low.Get("fire_event")
	if planned.Role == plan.Prediction || !value.Truth(fire) && !a.StateEvents {
		return
	}
	tag, data := state.ResultEvent(a.Host.Secrets, a.run.JID, a.Server, planned.Chunk, result.Dict(planned.Chunk, index),
		index, len(a.Steps))
	if err := store.CheckTag(tag); err != nil {
		warned := a.edit(index).Result
		warned.Warnings = append(slices.Clip(warned.Warnings), "fire_event: "+err.Error())
		return
	}
	a.tx.Emit(store.NewEvent{Tag: tag, Data: data, Origin: store.OriginServer, CauseJID: a.run.JID})
}
