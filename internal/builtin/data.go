package builtin

import (
	"github.com/brine-sh/brine/internal/builtin/config"
	"github.com/brine-sh/brine/internal/builtin/datastore"
	"github.com/brine-sh/brine/internal/builtin/defaults"
	"github.com/brine-sh/brine/internal/builtin/dig"
	"github.com/brine-sh/brine/internal/builtin/disk"
	"github.com/brine-sh/brine/internal/builtin/grains"
	"github.com/brine-sh/brine/internal/builtin/hashutil"
	"github.com/brine-sh/brine/internal/builtin/logging"
	"github.com/brine-sh/brine/internal/builtin/match"
	"github.com/brine-sh/brine/internal/builtin/network"
	"github.com/brine-sh/brine/internal/builtin/pillar"
	"github.com/brine-sh/brine/internal/builtin/ps"
	"github.com/brine-sh/brine/internal/builtin/random"
	"github.com/brine-sh/brine/internal/builtin/sdb"
	"github.com/brine-sh/brine/internal/builtin/slsutil"
	"github.com/brine-sh/brine/internal/builtin/status"
	"github.com/brine-sh/brine/internal/builtin/sys"
	"github.com/brine-sh/brine/internal/builtin/vault"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// dataGroup reads and reshapes data: grains, pillar, config and the like.
func dataGroup() group {
	return group{
		functions: [][]*module.Function{
			config.Functions(), datastore.Functions(), defaults.Functions(), grains.Functions(), hashutil.Functions(),
			logging.Functions(), match.Functions(), pillar.Functions(), random.Functions(), sdb.Functions(),
			slsutil.Functions(), sys.Functions(States), vault.Functions(),
			dig.Functions(), disk.Functions(), network.Functions(), ps.Functions(), status.Functions(),
		},
		states: [][]*state.Function{grains.States()},
	}
}
