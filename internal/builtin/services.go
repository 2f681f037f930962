package builtin

import (
	"github.com/brine-sh/brine/internal/builtin/git"
	"github.com/brine-sh/brine/internal/builtin/httpquery"
	"github.com/brine-sh/brine/internal/builtin/loop"
	"github.com/brine-sh/brine/internal/builtin/pip"
	"github.com/brine-sh/brine/internal/builtin/psql"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/state"
)

// servicesGroup deploys onto a host, sets up its system, and talks to the services on it.
func servicesGroup() group {
	return group{
		functions: [][]*module.Function{
			git.Functions(),
			httpquery.Functions(),
			pip.Functions(),
			psql.Functions(),
		},
		states: [][]*state.Function{
			git.States(),
			httpquery.States(),
			loop.States(),
			pip.States(),
			psql.States(),
		},
	}
}
