package check

import (
	"github.com/brine-sh/brine/internal/builtin"
	"github.com/brine-sh/brine/internal/core/orchestrate"
	"github.com/brine-sh/brine/internal/core/runner"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// BuiltIns describes the functions of each kind of task, with those that only a server's templates have, and the
// states and steps.
func BuiltIns() (map[string]*module.Registry, *state.Registry) {
	byKind := runner.BuiltIns()
	functions := byKind[wire.KindModule].All()
	for _, onServer := range runner.TemplateFunctions(nil) {
		if byKind[wire.KindModule].Lookup(onServer.Name) == nil {
			functions = append(functions, onServer)
		}
	}
	byKind[wire.KindModule] = module.NewRegistry(functions)
	return byKind, state.NewRegistry(append(builtin.States(), orchestrate.States())...)
}
