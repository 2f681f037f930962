package server

import (
	"github.com/riverqueue/river"

	"github.com/brine-sh/brine/internal/builtin"
	"github.com/brine-sh/brine/internal/core/orchestrate"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/jobs"
)

// addOrchestrator returns its runners.
func (s *server) addOrchestrator() []*module.Function {
	s.orchestrator = &orchestrate.Orchestrator{
		Dispatcher: s.dispatcher, Host: s.host, States: state.NewRegistry(builtin.States()...), Resolvers: s.runners.Resolvers,
	}
	s.dispatcher.OnEnded = append(s.dispatcher.OnEnded, s.orchestrator.OnEnded)
	river.AddWorker(s.workers, &jobs.AdvanceWorker{Orchestrator: s.orchestrator})
	return s.orchestrator.Runners()
}
