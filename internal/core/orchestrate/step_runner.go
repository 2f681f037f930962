package orchestrate

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// A server's own agent claims at once. This leaves time for another server to take over from one that has died.
const serverTaskTTL = 5 * time.Minute

// serverCall holds the arguments that salt.runner and salt.wheel share.
type serverCall struct {
	Name    string      `arg:"name,required" help:"The function."`
	Args    []any       `arg:"arg" help:"Its arguments."`
	Kwargs  *value.Dict `arg:"kwarg" help:"Its keyword arguments."`
	SaltEnv any         `arg:"saltenv" help:"Passed on to a function that takes it."`
	Other   *value.Dict `arg:"kwargs,extra" help:"More keyword arguments."`

	_ struct{} `ignored:"full_return"`
}

// request also tells whether a dry run may make the call, which is so only for a nested run.
func (c serverCall) request(a *advance, index int, kind string) (request dispatch.Request, harmless bool) {
	request = dispatch.Request{Kind: kind, Function: c.Name, Args: c.Args, Kwargs: c.Kwargs.Clone(), TTL: serverTaskTTL}
	request.Kwargs.Update(c.Other)
	function := a.Dispatcher.BuiltIns[kind].Lookup(c.Name)
	if c.SaltEnv != nil && (function == nil || function.Signature().Has("saltenv")) {
		request.Kwargs.Set("saltenv", c.SaltEnv)
	}
	if harmless = isRun(kind, c.Name); harmless && a.isDryRun(index) {
		request.Kwargs.Set("test", true)
	}
	return request, harmless
}

func (c serverCall) call(a *advance, index int, kind string) (*state.Result, error) {
	request, harmless := c.request(a, index, kind)
	if a.isDryRun(index) && !harmless {
		return predicted("%s function '%s' would be executed.", titleOf(kind), c.Name), nil
	}
	var earlier []string
	if again := a.steps[index].Redo; again != nil {
		earlier = []string{again.Run}
	}
	return nil, a.dispatchOrRetry(index, []dispatch.Request{request}, earlier)
}

func titleOf(kind string) string {
	return strings.ToUpper(kind[:1]) + kind[1:]
}

// judgeOnly gives the result of a step that makes one call.
func (c serverCall) judgeOnly(a *advance, index int, kind string) (*state.Result, error) {
	tasks, err := a.tasksOf(index, keepIfItFits, a.steps[index].Work[0])
	if err != nil {
		return nil, err
	}
	return c.judge(a, index, kind, tasks[0])
}

// judge gives the result of one runner or wheel job.
func (c serverCall) judge(a *advance, index int, kind string, task store.Task) (*state.Result, error) {
	if !task.Succeeded() && isRun(kind, c.Name) {
		unapproved, err := a.tx.EndedUnapproved(a.ctx, task.JID)
		if err != nil {
			return nil, err
		}
		a.edit(index).Unapproved = a.steps[index].Unapproved || unapproved
	}
	if task.Status != store.TaskReturned {
		return failure("%s function '%s' failed: %s", titleOf(kind), c.Name, dispatch.WhyNoReturn(task)), nil
	}
	returned, _ := task.Return.(*value.Dict)
	succeeded := task.Success && !returned.Has("Error")
	if own := ownResult(task.Return, succeeded); own != nil {
		return own, nil
	}
	result := &state.Result{
		Changes: value.DictOf("return", task.Return),
		Comment: fmt.Sprintf("%s function '%s' failed.", titleOf(kind), c.Name),
	}
	if succeeded {
		result.Verdict, result.Comment = state.Succeeded, fmt.Sprintf("%s function '%s' executed.", titleOf(kind), c.Name)
	}
	if succeeded && a.isDryRun(index) {
		result.Verdict = state.Pending
	}
	return result, nil
}

type runnerStep struct{ serverCall }

func (r runnerStep) start(a *advance, index int) (*state.Result, error) {
	return r.call(a, index, wire.KindRunner)
}

func (r runnerStep) resume(a *advance, index int) (*state.Result, error) {
	return r.judgeOnly(a, index, wire.KindRunner)
}

type wheelStep struct{ serverCall }

func (w wheelStep) start(a *advance, index int) (*state.Result, error) {
	return w.call(a, index, wire.KindWheel)
}

func (w wheelStep) resume(a *advance, index int) (*state.Result, error) {
	return w.judgeOnly(a, index, wire.KindWheel)
}

type parallelStep struct {
	Name    string      `arg:"name" help:"Any name."`
	Runners runnerCalls `arg:"runners,required" help:"A mapping from ids to lists that hold a runner's name and kwarg."`

	_ struct{} `unknown:"warn"`
}

type runnerCalls []namedCall

type namedCall struct {
	id string
	serverCall
}

// UnmarshalValue implements decl.Unmarshaler.
func (r *runnerCalls) UnmarshalValue(v any) error {
	byID, ok := v.(*value.Dict)
	if name, isText := value.AsString(v); isText {
		byID = value.DictOf(name, nil)
	} else if !ok || byID.Len() == 0 {
		return errors.New("must be a runner's name, or a mapping that is not empty")
	}
	for id, items := range byID.All() {
		settings := value.DictOf("name", id)
		for _, item := range value.Listify(items) {
			pair, ok := item.(*value.Dict)
			if !ok {
				return fmt.Errorf("has %s under '%s', where 'name: value' should be", value.Repr(item), value.Str(id))
			}
			settings.Update(pair)
		}
		call := serverCall{
			Name: value.Str(settings.Get("name")), Args: value.Listify(settings.Get("arg")),
			Kwargs: settings.GetDict("kwarg"),
		}
		*r = append(*r, namedCall{value.Str(id), call})
	}
	return nil
}

// toRun leaves out what a dry run may not call, and what an earlier run has done.
func (p parallelStep) toRun(a *advance, index int) (calls runnerCalls, requests []dispatch.Request) {
	for _, each := range p.Runners {
		request, harmless := each.request(a, index, wire.KindRunner)
		earlier := a.steps[index].Redo
		if (harmless || !a.isDryRun(index)) && (earlier == nil || slices.Contains(earlier.Agents, each.id)) {
			calls, requests = append(calls, each), append(requests, request)
		}
	}
	return calls, requests
}

func (p parallelStep) start(a *advance, index int) (*state.Result, error) {
	calls, requests := p.toRun(a, index)
	if len(requests) == 0 {
		return p.resume(a, index)
	}
	var earlier []string
	if again := a.steps[index].Redo; again != nil {
		for _, each := range calls {
			earlier = append(earlier, again.Runs[each.id])
		}
	}
	return nil, a.dispatchOrRetry(index, requests, earlier)
}

func (p parallelStep) resume(a *advance, index int) (*state.Result, error) {
	calls, _ := p.toRun(a, index)
	tasks, err := a.tasksOf(index, keepIfItFits, a.steps[index].Work...)
	if err != nil {
		return nil, err
	}
	returns := value.NewDict()
	var failed, notes []string
	failedRuns := map[string]string{}
	for i, each := range calls {
		result, err := each.judge(a, index, wire.KindRunner, tasks[i])
		if err != nil {
			return nil, err
		}
		if returned, whole := result.Changes.Lookup("return"); whole && result.Changes.Len() == 1 {
			returns.Set(each.id, returned)
		} else if result.Changed() {
			returns.Set(each.id, result.Changes)
		}
		if result.Verdict == state.Failed {
			failed, notes = append(failed, each.id), append(notes, each.id+": "+result.Comment)
			if isRun(wire.KindRunner, each.Name) {
				failedRuns[each.id] = tasks[i].JID
			}
		}
	}
	result := &state.Result{Verdict: state.Succeeded, Comment: "All runner functions executed successfully."}
	judged := a.edit(index)
	judged.FailedParts, judged.FailedRuns = failed, failedRuns
	if len(failed) > 0 {
		result = failure("Runners that failed: %s\n%s", strings.Join(failed, ", "), strings.Join(notes, "\n"))
	} else if a.isDryRun(index) {
		result = predicted("%d runner functions would be executed.", len(p.Runners))
	}
	if returns.Len() > 0 {
		result.Changes = value.DictOf("ret", returns)
	}
	return result, nil
}
