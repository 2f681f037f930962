package check

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/cli/check/sketch"
	"github.com/brine-sh/brine/internal/core/reactor"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/lang/sls"
	"github.com/brine-sh/brine/internal/wire"
)

// Call is a use of an execution function, a runner or a wheel function: by a template, a reaction, a step or a state.
type Call struct {
	Place
	// Kind is one of wire's kinds of task.
	Kind, Function string
	Args           []any
	Kwargs         *value.Dict
	Target         any
	TargetType     string
	// Partial says that it may have more arguments than can be seen.
	Partial bool
	// Optional says that the template first asks whether the function exists.
	Optional bool
	// By is nil for a template's call.
	By *Declaration

	// reaction is set for a reaction, and malformed if that could not be read.
	reaction  *reactor.Call
	malformed error
}

// Arg returns the argument that has a position or a name.
func (c *Call) Arg(position int, name string) any {
	if position < len(c.Args) {
		return c.Args[position]
	}
	return c.Kwargs.Get(name)
}

// Holding returns the call's first line that holds some text.
func (c *Call) Holding(text string) Place {
	if c.By == nil {
		return c.Place
	}
	return c.By.Holding(text)
}

func templateCall(call sketch.Call) *Call {
	return &Call{
		Place: Place{call.File, call.Line}, Kind: wire.KindModule, Function: call.Function, Args: call.Args,
		Kwargs: call.Kwargs, Partial: call.Partial, Optional: call.Guarded,
	}
}

// isReaction also knows one in a file that no rule names, as one that reactor.add brings in.
func (d *Declaration) isReaction(file *File) bool {
	return file.IsReactor || strings.Contains(d.Function, ".") &&
		slices.Contains([]string{"local", "cmd", "runner", "wheel", "caller"}, d.Module)
}

func (s *Subject) callsOf(file *File, d *Declaration) []*Call {
	switch {
	case d.isReaction(file):
		return s.reactionCalls(d)
	case d.Module == "salt":
		return stepCalls(d)
	case d.Module == "module" && (d.Function == "run" || d.Function == "wait"):
		return moduleRunCalls(d)
	}
	return nil
}

// reactionCalls has the reactor itself read a declaration, less what it could not make sense of for being unknown.
func (s *Subject) reactionCalls(d *Declaration) []*Call {
	call := &Call{Place: d.Place, By: d, Partial: d.Partial}
	items := value.NewList()
	for key, item := range d.Args.All() {
		_, isText := value.AsText(item)
		unknown := isText && !sketch.IsKnown(item)
		if key == "args" && !sketch.IsKnown(item) {
			pairs := slices.DeleteFunc(slices.Clone(value.Listify(item)), func(pair any) bool {
				_, isText := value.AsText(pair)
				return isText && !sketch.IsKnown(pair) && d.Module != "caller"
			})
			call.Partial, item, unknown = call.Partial ||
				len(pairs) < len(value.Listify(item)), value.NewList(pairs...), false
		}
		if unknown && slices.Contains([]string{"arg", "kwarg", "ttl", "batch_wait", "subset"}, value.Str(key)) {
			call.Partial = true
		} else {
			items.Append(value.DictOf(key, item))
		}
	}
	high, err := sls.FromData(value.DictOf("reaction", value.DictOf(d.Module+"."+d.Function, items)))
	if err != nil {
		return nil
	}
	read, faults := reactor.Calls(high, s.Functions)
	if len(read) == 0 && len(faults) > 0 {
		call.malformed = cmp.Or(errors.Unwrap(faults[0]), faults[0])
		return []*Call{call}
	}
	request := read[0].Request
	call.Kind, call.Function, call.Args, call.Kwargs = request.Kind, request.Function, request.Args, request.Kwargs
	call.Target, call.TargetType, call.reaction = request.Target, request.TargetType, &read[0]
	return []*Call{call}
}

func stepCalls(d *Declaration) []*Call {
	call := &Call{
		Place: d.Place, By: d, Kind: wire.KindModule, Function: value.Str(d.Name()), Partial: true,
		Target: d.Args.Get("tgt"), TargetType: cmp.Or(d.Args.GetString("tgt_type"), d.Args.GetString("expr_form")),
	}
	call.Args, call.Kwargs = yaml.ParseArgs(value.Listify(d.Args.Get("arg")))
	call.Kwargs.Update(d.Args.GetDict("kwarg"))
	switch d.Function {
	case "state":
		return []*Call{applying(*call, d.Args.Get("sls"), d.Args.Get("pillar"))}
	case "rollout":
		calls := []*Call{applying(*call, d.Args.Get("sls"), d.Args.Get("pillar"))}
		if check := d.Args.Get("check"); check != nil {
			calls = append(calls, applying(*call, check, d.Args.Get("pillar")))
		}
		if rollback := d.Args.GetDict("rollback"); rollback.Has("sls") {
			calls = append(calls, applying(*call, rollback.Get("sls"), rollback.Get("pillar")))
		}
		return calls
	case "function":
	case wire.KindRunner, wire.KindWheel:
		call.Kind = d.Function
		call.Kwargs.Update(d.Args)
	default:
		return nil
	}
	return []*Call{call}
}

// applying makes a step's call one that applies states.
func applying(call Call, sls, pillar any) *Call {
	call.Function = "state.apply"
	call.Kwargs = value.DictOf("mods", sls, "pillar", pillar, "saltenv", call.By.Args.Get("saltenv"))
	return &call
}

// moduleRunCalls reads both of module.run's forms: a function for each key, or one as the name.
func moduleRunCalls(d *Declaration) (calls []*Call) {
	for key, items := range d.Args.All() {
		if function := value.Str(key); strings.Contains(function, ".") {
			call := &Call{
				Place: d.At(function), By: d, Kind: wire.KindModule, Function: function,
				Kwargs: value.NewDict(), Partial: true,
			}
			for _, item := range value.Listify(items) {
				if pair, ok := item.(*value.Dict); ok {
					call.Kwargs.Update(pair)
				} else {
					call.Args = append(call.Args, item)
				}
			}
			calls = append(calls, call)
		}
	}
	if function := value.Str(d.Name()); len(calls) == 0 && !d.Partial && strings.Count(function, ".") == 1 {
		calls = append(calls, &Call{
			Place: d.At("name"), By: d, Kind: wire.KindModule, Function: function, Kwargs: d.Args, Partial: true,
		})
	}
	return calls
}
