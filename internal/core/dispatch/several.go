package dispatch

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

const mostFunctions = 100

// ReadCalls sets the request's functions from the fun, arg and kwarg of one of Salt's clients. Where fun is a list, arg
// has a list for each function, or is empty. Parse tells keywords from other arguments.
func (r *Request) ReadCalls(fun any, arg []any, kwarg *value.Dict, parse func([]any) ([]any, *value.Dict)) error {
	functions, several := value.AsSlice(fun)
	if !several {
		r.Function = value.Str(fun)
		r.Args, r.Kwargs = parse(arg)
		r.Kwargs.Update(kwarg)
		r.Kwargs.Delete("__kwarg__")
		return nil
	}
	if len(arg) == 0 {
		arg = make([]any, len(functions))
	} else if len(arg) != len(functions) {
		return invalid("arg", "with a list of %d functions, 'arg' must hold as many lists of arguments, not %d",
			len(functions), len(arg))
	}
	r.Kwargs = kwarg
	for i, function := range functions {
		args, kwargs := parse(value.Listify(arg[i]))
		r.Several = append(r.Several, wire.Call{
			Function: value.Str(function), Args: value.NewList(args...), Kwargs: kwargs,
		})
	}
	return nil
}

// calls returns the request's functions, which may be changed.
func (r Request) calls() []wire.Call {
	given := r.Several
	if len(given) == 0 {
		given = []wire.Call{{Function: r.Function, Args: value.NewList(r.Args...), Kwargs: r.Kwargs}}
	}
	calls := make([]wire.Call, len(given))
	for i, call := range given {
		calls[i] = wire.Call{
			Function: call.Function, Args: value.NewList(slices.Clone(value.Listify(call.Args))...),
			Kwargs: call.Kwargs.Clone(),
		}
	}
	return calls
}

// Name is the request's function, or its functions with commas between them.
func (r Request) Name() string {
	return r.joined(r.calls()).Function
}

func (r Request) joined(calls []wire.Call) wire.Call {
	if len(r.Several) == 0 {
		return calls[0]
	}
	return wire.Join(calls)
}

func (r Request) checkFunctions() error {
	switch {
	case len(r.Several) == 0:
	case r.Kind != wire.KindModule || r.OnServer:
		return invalid("fun", "only a job for agents may have several functions")
	case len(r.Several) > mostFunctions:
		return invalid("fun", "a job may have at most %d functions", mostFunctions)
	case r.Function != "" || len(r.Args)+r.Kwargs.Len() > 0:
		return invalid("kwarg", "with several functions, each one's keywords go among its own arguments")
	}
	for _, call := range r.calls() {
		switch {
		case call.Function == "":
			return invalid("fun", "a function is required")
		case len(call.Function) > longestFunctionName:
			return invalid("fun", "a function's name may not be longer than %d bytes", longestFunctionName)
		case strings.Contains(call.Function, ","):
			// A rule such as test.* would match it whole, and the agent would then run each part.
			return invalid("fun", "a function's name may not hold a comma; give several functions as a list")
		}
	}
	return nil
}

// Retcode returns a task's retcode as Salt gives it: for several functions, one for each, in the shape of the return.
func Retcode(task store.Task) any {
	return forEachFunction(task, task.Retcode, func(retcode int) any { return retcode })
}

func success(task store.Task, whole bool) any {
	return forEachFunction(task, whole, func(retcode int) any { return retcode == 0 })
}

func forEachFunction(task store.Task, whole any, show func(retcode int) any) any {
	if task.Status != store.TaskReturned {
		return whole
	}
	return wire.ForEachFunction(task.Return, task.Retcodes, whole, show)
}
