package python

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/restrict"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

const watchFunction = "mod_watch"

// ExtendStates implements state.Extender.
func (b *Bridge) ExtendStates(builtIn state.Resolver) state.Resolver {
	return states{b, builtIn}
}

type states struct {
	bridge  *Bridge
	builtIn state.Resolver
}

// Resolve implements state.Resolver.
func (s states) Resolve(call *module.Call, name string) (*state.Function, error) {
	builtIn, missing := s.builtIn.Resolve(call, name)
	found, err := s.bridge.defineOver(call, kindStates, name, missing)
	if err != nil {
		return nil, err
	} else if found == nil {
		return builtIn, nil
	}
	function := &state.Function{Doc: found.doc(), Plan: s.planner(found, false)}
	if found.functions.Has(watchFunction) {
		function.Watch = s.planner(found, true)
	}
	return function, nil
}

// Names implements state.Resolver.
func (s states) Names(call *module.Call) ([]string, error) {
	names, err := s.builtIn.Names(call)
	return slices.DeleteFunc(s.bridge.withCustomNames(call, kindStates, names), func(name string) bool {
		if restrict.BuiltInState(call, name) == nil {
			return false
		}
		_, err := s.Resolve(call, name)
		return isForbidden(err)
	}), err
}

// planner runs the state at once: it reads test in __opts__ for itself.
func (s states) planner(found *definition, watch bool) state.Planner {
	return func(step *state.Step, kwargs *value.Dict) (state.Plan, error) {
		x := s.bridge.newExchange(step.Call, kindStates, found.name)
		x.step = step
		x.globals.Update(value.DictOf("__env__", step.Env, "__low__", step.Low.Clone(), "__instance_id__", step.Job.JID,
			"__user__", step.Job.User))
		returned, err := x.run(found.request("state", "kwargs", kwargs.Clone(), "watch", watch))
		if err != nil {
			return state.Plan{}, err
		}
		result, err := state.ParseResult(returned)
		if err != nil {
			return state.Plan{}, fmt.Errorf("%s: %w", found.name, err)
		}
		return state.Plan{Result: &result}, nil
	}
}

func (x *exchange) builtInState(name string) (*state.Function, error) {
	if x.step == nil {
		return nil, errors.New("only a state can call another through __states__")
	}
	resolver, call := x.step.Functions(), builtInOnly(x.call)
	if owner, isWatch := strings.CutSuffix(name, "."+watchFunction); isWatch {
		return &state.Function{Plan: func(step *state.Step, kwargs *value.Dict) (state.Plan, error) {
			watched, _ := kwargs.Delete("sfun")
			function, err := resolver.Resolve(call, owner+"."+value.Str(watched))
			if err != nil {
				function, err = resolver.Resolve(x.call, owner+"."+value.Str(watched)) // It may be the long tail's.
			}
			if err != nil || function.Watch == nil {
				return state.Plan{}, fmt.Errorf("%s needs an 'sfun' that reacts to changes, not %s", name,
					value.Repr(watched))
			}
			return function.Watch(step, kwargs)
		}}, nil
	}
	return resolver.Resolve(call, name)
}

// applyState answers __states__. As in Salt, a state that fails returns that, and raises nothing.
func (x *exchange) applyState(call *module.Call, name string, args []any, kwargs *value.Dict) (any, error) {
	function, err := x.builtInState(name)
	if err != nil {
		return nil, err
	}
	if kwargs, err = asKeywords(args, kwargs); err != nil {
		return nil, &module.InvalidArgumentsError{Function: name, Cause: err}
	}
	step := *x.step
	step.Call = call
	if env := kwargs.GetString("saltenv"); env != "" {
		step.Env = env
	}
	result := step.Perform(function, kwargs)
	returned := value.DictOf("name", kwargs.Get("name"), "result", result.Verdict.Value(),
		"changes", result.Changes.Clone(), "comment", result.Comment)
	returned.Update(result.Extra)
	if len(result.Warnings) > 0 {
		returned.Set("warnings", value.From(result.Warnings))
	}
	return returned, nil
}

// asKeywords takes only the name by position, since a built-in state's other parameters need not be in Salt's order.
func asKeywords(args []any, kwargs *value.Dict) (*value.Dict, error) {
	if len(args) > 1 {
		return nil, errors.New("pass every argument but the name by keyword")
	}
	kwargs = kwargs.Clone()
	if len(args) == 1 {
		kwargs.Set("name", args[0])
	}
	return kwargs, nil
}

// runSoFar answers __lowstate__ and __running__.
func (x *exchange) runSoFar(topic string) any {
	lows, results := value.NewList(), value.NewDict()
	if x.step != nil {
		for _, chunk := range x.step.Chunks() {
			lows.Append(chunk.Low)
			if result, ended := x.step.ResultOf(chunk); ended {
				results.Set(chunk.Tag(), result.Dict(chunk, results.Len()))
			}
		}
	}
	if topic == "lowstate" {
		return lows
	}
	return results
}
