package check

import (
	"errors"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

func checkSupport(s *Subject, report reporter) {
	for _, file := range s.Files {
		for _, stage := range file.Pipe {
			name, _, _ := strings.Cut(stage, " ")
			if !slices.Contains([]string{"jinja", "yaml", "yamlex", "json", "gpg", "py"}, name) &&
				!s.isInPython("renderers", name+".render") {
				report(Place{file.Path, 1}, "brine has no renderer %s%s", name, s.advice("renderers", name, nil))
			}
		}
		for _, d := range file.Declarations {
			if _, err := s.stateOf(file, d); err != nil {
				if name := d.Module + "." + d.Function; !s.isInPython("states", name) {
					report(d.Place, "brine has no state %s%s", name, s.advice("states", name, err))
				}
			}
		}
		for _, call := range file.Calls {
			s.requireFunction(call, report)
		}
	}
}

func (s *Subject) requireFunction(call *Call, report reporter) {
	kind := folderOf(call)
	if _, err := s.functionOf(call); err != nil && !call.Optional && !s.isInPython(kind, call.Function) {
		noun := map[string]string{
			wire.KindModule: "function", wire.KindRunner: "runner", wire.KindWheel: "wheel function",
		}[call.Kind]
		report(call.Place, "brine has no %s %s%s", noun, call.Function, s.advice(kind, call.Function, err))
	}
}

// hintOf passes on what is said of a missing name. A likelier name counts only within the same module: across them it
// is seldom what was meant.
func hintOf(err error) string {
	if missing, ok := errors.AsType[*module.NotAvailableError](err); ok {
		subject, _, _ := strings.Cut(missing.Name, ".")
		if !strings.Contains(missing.Detail, "did you mean") || strings.Contains(missing.Detail, "'"+subject+".") {
			return missing.Detail
		}
	}
	return ""
}

// stateOf returns neither a function nor an error if the declaration is not for brine's own states to answer.
func (s *Subject) stateOf(file *File, d *Declaration) (*state.Function, error) {
	if d.isReaction(file) || s.isCustom("_states", d.Module) {
		return nil, nil
	}
	return s.States.Resolve(nil, d.Module+"."+d.Function)
}

// functionOf is as stateOf.
func (s *Subject) functionOf(call *Call) (*module.Function, error) {
	if !isName(call.Function) || s.isCustom("_"+folderOf(call), call.Function) {
		return nil, nil
	}
	return s.Functions[call.Kind].Resolve(nil, call.Function)
}

func folderOf(call *Call) string {
	return map[string]string{wire.KindModule: "modules", wire.KindRunner: "runners"}[call.Kind]
}
