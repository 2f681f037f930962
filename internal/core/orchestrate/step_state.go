package orchestrate

import (
	"errors"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/store"
)

type stateStep struct {
	Name string `arg:"name" help:"Any name."`
	fanned
	Highstate  bool        `arg:"highstate" help:"Apply the highstate."`
	SLS        any         `arg:"sls" help:"Apply these SLS files."`
	Top        any         `arg:"top" help:"Apply this top file."`
	SaltEnv    any         `arg:"saltenv" help:"The environment of the state tree."`
	PillarEnv  any         `arg:"pillarenv" help:"The environment of the pillar tree."`
	Pillar     *value.Dict `arg:"pillar" help:"Pillar data for this run."`
	Exclude    any         `arg:"exclude" help:"SLS files or ids to leave out."`
	Test       *bool       `arg:"test" help:"Only report what would change. False does not override a dry run of the whole."`
	AllowFail  int         `arg:"allow_fail" help:"How many agents may fail."`
	Concurrent any         `arg:"concurrent" help:"Run at once, beside any other state run on the agent."`
	Queue      any         `arg:"queue" help:"False fails on an agent that is already applying states."`
}

func (s stateStep) check() error {
	if !s.Highstate && !value.Truth(s.Top) && !value.Truth(s.SLS) {
		return errors.New("it needs one of 'sls', 'top' and 'highstate'")
	}
	return s.fanned.check()
}

func (s stateStep) isDryRun(a *advance, index int) bool {
	return a.isDryRun(index) || s.Test != nil && *s.Test
}

// request gives the call that applies the states, with no target yet.
func (s stateStep) request(dry bool) dispatch.Request {
	request := dispatch.Request{Function: "state.sls", Args: []any{s.SLS}, Kwargs: value.NewDict()}
	if s.Highstate {
		request.Function, request.Args = "state.highstate", nil
	} else if value.Truth(s.Top) {
		request.Function, request.Args = "state.top", []any{s.Top}
	}
	given := value.DictOf("saltenv", s.SaltEnv, "pillarenv", s.PillarEnv, "exclude", s.Exclude,
		"concurrent", s.Concurrent, "queue", s.Queue)
	for key, item := range given.All() {
		if item != nil {
			request.Kwargs.Set(key, item)
		}
	}
	if s.Pillar.Len() > 0 {
		request.Kwargs.Set("pillar", s.Pillar)
	}
	if dry || s.Test != nil {
		request.Kwargs.Set("test", dry)
	}
	return request
}

func (s stateStep) start(a *advance, index int) (*state.Result, error) {
	if matched, err := s.fanOut(a, index, s.request(s.isDryRun(a, index))); matched || err != nil {
		return nil, err
	}
	return s.resume(a, index)
}

// passed needs a mapping of results as well as a zero retcode, since errors come as a list.
func (stateStep) passed(given answer) bool {
	_, isMapping := given.Return.V.(*value.Dict)
	return given.Success && isMapping
}

// condense keeps nothing of a run that changed nothing, since a step shows only changes and failures.
func (stateStep) condense(task store.Task, fits bool) (any, bool) {
	byTag, isMapping := task.Return.(*value.Dict)
	switch {
	case isMapping && task.Success && !reportsChanges(byTag):
		return value.NewDict(), false
	case fits:
		return task.Return, true
	case !isMapping:
		return value.NewList(keyLeftOut + " " + task.JID), false
	}
	note := value.DictOf("name", task.JID, "result", task.Success, "comment", keyLeftOut+" "+task.JID,
		"changes", value.DictOf(keyLeftOut, task.JID), "__id__", "all states", "__run_num__", 0)
	return value.DictOf("salt_|-all states_|-"+task.JID+"_|-state", note), false
}

func (s stateStep) resume(a *advance, index int) (*state.Result, error) {
	answers, err := a.answers(index, s.condense)
	if err != nil {
		return nil, err
	}
	if len(answers) == 0 && s.ExpectMinions {
		return s.nobody("No minions returned"), nil
	}
	tally, changes := s.tally(answers, s.passed), value.NewDict()
	var updated, unchanged []string
	for _, each := range tally.counted {
		notable := !s.passed(each) || reportsChanges(each.Return.V.(*value.Dict))
		if notable {
			// A kept agent's changes count too, since the steps that wait for them have yet to run.
			changes.Set(each.Agent, each.Return.V)
		}
		switch {
		case each.Kept:
		case notable:
			updated = append(updated, each.Agent)
		default:
			unchanged = append(unchanged, each.Agent)
		}
	}
	result := &state.Result{Verdict: state.Succeeded, Comment: "States ran successfully."}
	if changes.Len() > 0 {
		result.Changes = value.DictOf("out", "highstate", "ret", changes)
	}
	if len(updated) > 0 {
		result.Comment += " Updating " + strings.Join(updated, ", ") + "."
	}
	if len(unchanged) > 0 {
		result.Comment += " No changes made to " + strings.Join(unchanged, ", ") + "."
	}
	if tally.shortfall > s.AllowFail {
		result.Verdict, result.Comment = state.Failed, tally.blame("Run")
	} else if s.isDryRun(a, index) && result.Changed() {
		result.Verdict = state.Pending
	}
	return tally.explain(result), nil
}

// reportsChanges tells whether any state changed something or, in a dry run, would.
func reportsChanges(results *value.Dict) bool {
	return slices.ContainsFunc(results.Values(), func(item any) bool {
		result, _ := item.(*value.Dict)
		verdict, hasVerdict := result.Lookup("result")
		return value.Truth(result.Get("changes")) || hasVerdict && verdict == nil
	})
}
