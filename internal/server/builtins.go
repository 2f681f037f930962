package server

import (
	"github.com/riverqueue/river"

	"github.com/brine-sh/brine/internal/builtin"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/orchestrate"
	"github.com/brine-sh/brine/internal/core/runner"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// declareRunners must work on parts that are nil, since BuiltIns has none.
func (s *server) declareRunners() (runners, wheel *module.Registry) {
	runners = module.NewRegistry(
		s.runners.Runners(),
		s.addOrchestrator(),
		s.hooks.Runners(),
		s.autoscale.Runners(),
		s.sourceRunners(),
		s.migrationRunners(),
		s.reactor.Runners(),
	)
	return runners, module.NewRegistry(s.runners.Wheel(), s.certificate.wheel(), s.migrationWheel())
}

// BuiltIns returns the functions of each kind of task, and the states and steps. They can be described, but not run.
func BuiltIns() (map[string]*module.Registry, *state.Registry) {
	s := &server{runners: &runner.Server{}, dispatcher: &dispatch.Dispatcher{}, workers: river.NewWorkers()}
	runners, wheel := s.declareRunners()
	functions := builtin.Functions().All()
	for _, onServer := range s.runners.TemplateFunctions() {
		if builtin.Functions().Lookup(onServer.Name) == nil {
			functions = append(functions, onServer)
		}
	}
	return map[string]*module.Registry{wire.KindModule: module.NewRegistry(functions), wire.KindRunner: runners, wire.KindWheel: wheel},
		state.NewRegistry(append(builtin.States(), orchestrate.States())...)
}
