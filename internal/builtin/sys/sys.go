// Package sys describes the functions and states that a host has.
package sys

import (
	"reflect"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/builtin/manual"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Functions returns the sys functions. builtinStates is called only when one of them runs.
func Functions(builtinStates func() [][]*state.Function) []*module.Function {
	functions := catalogue(func(call, narrowed *module.Call) ([]string, describer, error) {
		names, err := call.Host.Functions.Names(narrowed)
		onThisHost := func(function *module.Function) manual.Entry {
			entry := manual.OfFunction(function)
			entry.Signature = function.SignatureOn(call)
			return entry
		}
		return names, describeWith(call, call.Host.Functions.Resolve, onThisHost), err
	})
	states := catalogue(func(call, narrowed *module.Call) ([]string, describer, error) {
		resolver := state.ResolverFor(call, state.NewRegistry(builtinStates()...))
		names, err := resolver.Names(narrowed)
		return names, describeWith(call, resolver.Resolve, manual.OfState), err
	})
	return []*module.Function{
		module.Declare(decl.Doc{Name: "sys.doc", Summary: "Return the help of functions."}, functions.docs),
		module.Declare(decl.Doc{Name: "sys.state_doc", Summary: "Return the help of state functions."}, states.docs),
		module.Declare(decl.Doc{
			Name: "sys.argspec", Summary: "Return the parameters of functions.", Example: "{module: grains.get}",
		}, functions.specs),
		module.Declare(decl.Doc{
			Name: "sys.state_argspec", Summary: "Return the parameters of state functions.", Example: "{module: file}",
		}, states.specs),
		module.Declare(decl.Doc{Name: "sys.list_functions", Summary: "List functions."}, functions.names),
		module.Declare(decl.Doc{Name: "sys.list_state_functions", Summary: "List state functions."}, states.names),
		module.Declare(decl.Doc{Name: "sys.list_modules", Summary: "List the modules that have functions."},
			functions.modules),
		module.Declare(decl.Doc{
			Name: "sys.list_state_modules", Summary: "List the modules that have state functions.",
		}, states.modules),
		module.Declare(decl.Doc{Name: "sys.reload_modules", Summary: "Import custom code again when it is next needed."},
			func(call *module.Call, _ module.NoArgs) (any, error) {
				if call.Host.Custom != nil {
					call.Host.Custom.Reload()
				}
				return true, nil
			}),
	}
}

type describer func(name string) (manual.Entry, error)

func describeWith[F any](
	call *module.Call, resolve func(*module.Call, string) (F, error), entryOf func(F) manual.Entry,
) describer {
	return func(name string) (manual.Entry, error) {
		function, err := resolve(call, name)
		if err != nil {
			return manual.Entry{}, err
		}
		return entryOf(function), nil
	}
}

// catalogue gives the sorted names of one kind of function, and a way to learn more of each.
type catalogue func(call, narrowed *module.Call) ([]string, describer, error)

type selection struct {
	Patterns []any    `arg:"args,rest" help:"Modules, full names or globs. The default is everything."`
	_        struct{} `unknown:"warn"`
}

func (s selection) includes(name string) bool {
	return len(s.Patterns) == 0 || slices.ContainsFunc(s.Patterns, func(given any) bool {
		pattern := value.Str(given)
		return pattern == "" || glob.Match(pattern, name) || strings.HasPrefix(name, strings.TrimSuffix(pattern, ".")+".")
	})
}

// narrowed returns a call that asks only about the modules that the patterns can match.
func (s selection) narrowed(call *module.Call) *module.Call {
	var modules []string
	for _, given := range s.Patterns {
		owner, _, _ := strings.Cut(value.Str(given), ".")
		if at := strings.IndexAny(owner, "*?["); at >= 0 || owner == "" {
			owner = owner[:max(at, 0)] + "*"
		}
		modules = append(modules, owner)
	}
	if modules == nil {
		return call
	}
	return module.Narrowed(call, modules...)
}

func (c catalogue) selected(call *module.Call, wanted selection) ([]string, describer, error) {
	names, describe, err := c(call, wanted.narrowed(call))
	return slices.DeleteFunc(names, func(name string) bool { return !wanted.includes(name) }), describe, err
}

func (c catalogue) names(call *module.Call, wanted selection) (any, error) {
	names, _, err := c.selected(call, wanted)
	return names, err
}

func (c catalogue) modules(call *module.Call, wanted selection) (any, error) {
	names, _, err := c.selected(call, wanted)
	for i, name := range names {
		names[i], _, _ = strings.Cut(name, ".")
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func (c catalogue) report(call *module.Call, wanted selection, show func(manual.Entry) any) (any, error) {
	names, describe, err := c.selected(call, wanted)
	report := value.NewDict()
	for _, name := range names {
		entry, err := describe(name)
		if err != nil {
			return nil, err
		}
		report.Set(name, show(entry))
	}
	return report, err
}

func (c catalogue) docs(call *module.Call, wanted selection) (any, error) {
	return c.report(call, wanted, func(entry manual.Entry) any { return entry.Text() })
}

func (c catalogue) specs(call *module.Call, args struct {
	Pattern string `arg:"module" help:"A module, a full name or a glob. The default is everything."`
}) (any, error) {
	return c.report(call, selection{Patterns: []any{args.Pattern}}, specOf)
}

// specOf has Python's shape, in which the defaults belong to the last of the names, and None stands for none. What a
// function takes by name only counts among its kwargs.
func specOf(entry manual.Entry) any {
	if entry.ArgSpec != nil {
		return entry.ArgSpec.DeepCopy()
	}
	spec := value.DictOf("args", nil, "defaults", nil, "varargs", true, "kwargs", true)
	signature := entry.Signature
	if signature == nil {
		return spec
	}
	params := entry.Positional()
	if entry.IsState {
		params = signature.Params
	}
	takesOthers := signature.Extra != nil || signature.WarnUnknown || slices.ContainsFunc(signature.Params,
		func(param decl.Param) bool {
			return !entry.IsState && !slices.Contains(signature.Positional, param.Name)
		})
	names, defaults := value.NewList(), value.NewList()
	for _, param := range params {
		names.Append(param.Name)
		if !param.Required || defaults.Len() > 0 {
			defaults.Append(usualValue(param))
		}
	}
	for key, item := range map[string]any{
		"args": names, "defaults": defaults, "varargs": signature.Rest != nil, "kwargs": takesOthers,
	} {
		if !value.Truth(item) {
			item = nil
		}
		spec.Set(key, item)
	}
	return spec
}

func usualValue(param decl.Param) any {
	if param.Default == nil && param.Type == reflect.TypeFor[bool]() {
		return false
	}
	return value.Copy(param.Default)
}
