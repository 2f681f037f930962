package runner

import (
	"github.com/brine-sh/brine/internal/builtin"
	"github.com/brine-sh/brine/internal/builtin/httpquery"
	"github.com/brine-sh/brine/internal/builtin/saltutil"
	"github.com/brine-sh/brine/internal/data/saltnames"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

func (s *Service) runners() *module.Registry {
	return module.NewRegistryOf(saltnames.Runner,
		s.jobsRunners(), s.manageRunners(), s.cacheRunners(), s.treeRunners(), s.eventRunners(), s.callRunners(),
		s.sourceRunners(), s.migrationRunners(), s.matchRunners(), testRunners(), saltutil.Runners(),
		s.queueRunners(), httpquery.Runners(), s.Joining.Runners(),
		s.Runs.Runners(), s.Reactor.Runners(), s.Autoscale.Runners(), s.Refusals.Runners(),
		s.Notify.Runners(), s.Drift.Runners(),
	)
}

func (s *Service) wheel() *module.Registry {
	return module.NewRegistryOf(saltnames.Wheel,
		s.keyListing(), s.keyDecisions(), s.otherWheel(), s.certificateWheel(), s.migrationWheel())
}

// BuiltIns describes the built-in functions of each kind of task. Its runners and wheel functions belong to no
// server, so they cannot be run.
func BuiltIns() map[string]*module.Registry {
	var none Service
	return map[string]*module.Registry{
		wire.KindModule: builtin.Functions(), wire.KindRunner: none.runners(), wire.KindWheel: none.wheel(),
	}
}
