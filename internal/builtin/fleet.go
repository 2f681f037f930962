package builtin

import (
	"github.com/brine-sh/brine/internal/builtin/beacons"
	"github.com/brine-sh/brine/internal/builtin/event"
	"github.com/brine-sh/brine/internal/builtin/key"
	"github.com/brine-sh/brine/internal/builtin/migrate"
	"github.com/brine-sh/brine/internal/builtin/mine"
	"github.com/brine-sh/brine/internal/builtin/power"
	"github.com/brine-sh/brine/internal/builtin/publish"
	"github.com/brine-sh/brine/internal/builtin/saltutil"
	"github.com/brine-sh/brine/internal/builtin/schedules"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// fleetGroup needs a server, or the agent around it.
func fleetGroup() group {
	return group{
		functions: [][]*module.Function{
			event.Functions(), key.Functions(), mine.Functions(), publish.Functions(), saltutil.Functions(),
			beacons.Functions(), schedules.Functions(), power.Functions(), migrate.Functions(),
		},
		states: [][]*state.Function{event.States(), beacons.States(), schedules.States()},
	}
}
