package runner

import (
	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/lang/module"
)

func (s *Service) otherWheel() []*module.Function {
	return []*module.Function{
		module.Declare(doc("config.values", "Show the server's settings, without secrets.", ""), showSettings),
		module.Declare(doc("minions.connected", "List the agents that are connected.", ""),
			func(c *module.Call, _ module.NoArgs) (any, error) {
				return fleet.Online(c.Context, s.Store.Queries)
			}),
	}
}

// showSettings hides secrets, since a runner's result goes into the history and an event.
func showSettings(call *module.Call, _ module.NoArgs) (any, error) {
	return secret.HideInSettings(call.Opts()), nil
}
