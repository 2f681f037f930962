package check

import (
	"fmt"
	"slices"

	"github.com/brine-sh/brine/internal/cli/check/sketch"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/suggest"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

func checkArguments(s *Subject, report reporter) {
	for _, file := range s.Files {
		for _, d := range file.Declarations {
			if function, _ := s.stateOf(file, d); function != nil && function.Signature != nil {
				checkStateArguments(d, function, report)
			}
		}
		for _, call := range file.Calls {
			s.checkCallArguments(call, report)
		}
	}
}

func checkStateArguments(d *Declaration, function *state.Function, report reporter) {
	signature, kwargs := function.Signature(), value.NewDict()
	for key, item := range d.Args.All() {
		if name := value.Str(key); name != "names" && (!state.IsGlobalArgument(name) || signature.Has(name)) {
			kwargs.Set(key, item)
		}
	}
	if signature.Has("name") {
		kwargs.Set("name", d.Name())
	}
	// These bring in arguments from elsewhere.
	partial := d.Partial || d.Args.Has("names") || d.Args.Has("use")
	for name, fault := range faultsIn(signature, nil, kwargs, partial) {
		report(d.At(name), "%s.%s: %s", d.Module, d.Function, fault)
	}
}

func (s *Subject) checkCallArguments(call *Call, report reporter) {
	if call.malformed != nil && !call.Partial && sketch.IsKnown(call.malformed.Error()) {
		report(call.Place, "%s.%s: %v", call.By.Module, call.By.Function, call.malformed)
	}
	switch {
	case call.reaction == nil:
	case call.reaction.Slip != nil:
		report(call.By.At(call.reaction.Slip.Key), "the reaction will fail: %v", call.reaction.Slip)
	case len(call.reaction.Unused) > 0:
		report(call.By.At(call.reaction.Unused[0]), "%s", call.reaction.UnusedNote())
	}
	// A step's and module.run's own arguments stand among the function's.
	function, _ := s.functionOf(call)
	if function != nil && function.Signature != nil && (call.By == nil || call.reaction != nil) {
		for _, fault := range faultsIn(function.Signature(), call.Args, call.Kwargs, call.Partial) {
			report(call.Place, "%s: %s", call.Function, fault)
		}
	}
}

// faultsIn says, by argument, what is sure to fail. It judges only names, since most values cannot be known.
func faultsIn(signature *decl.Signature, args []any, kwargs *value.Dict, partial bool) map[string]string {
	faults := map[string]string{}
	named, rest, err := signature.Named(args, kwargs)
	if err != nil {
		return faults
	}
	if len(rest) > 0 && signature.Rest == nil {
		faults[""] = fmt.Sprintf("too many arguments: got %d, takes %d", len(args), len(args)-len(rest))
	}
	for key, item := range named.All() {
		switch name := value.Str(key); {
		case !sketch.IsKnown(name):
			partial = true
		case signature.Has(name), slices.Contains(signature.Ignored, name):
		case slices.Contains(signature.Unsupported, name):
			if item != nil {
				faults[name] = fmt.Sprintf("brine does not support Salt's '%s' here", name)
			}
		case signature.Extra == nil && !signature.WarnUnknown:
			faults[name] = fmt.Sprintf("'%s' is unknown%s", name, suggest.Hint(name, signature.Names()))
		}
	}
	for _, param := range signature.Params {
		if param.Required && !partial && !named.Has(param.Name) {
			faults[param.Name] = fmt.Sprintf("'%s' is required", param.Name)
		}
	}
	return faults
}
