package builtin

import (
	"github.com/brine-sh/brine/internal/builtin/docker"
	"github.com/brine-sh/brine/internal/builtin/git"
	"github.com/brine-sh/brine/internal/builtin/hosts"
	"github.com/brine-sh/brine/internal/builtin/httpquery"
	"github.com/brine-sh/brine/internal/builtin/iptables"
	"github.com/brine-sh/brine/internal/builtin/kmod"
	"github.com/brine-sh/brine/internal/builtin/locale"
	"github.com/brine-sh/brine/internal/builtin/loop"
	"github.com/brine-sh/brine/internal/builtin/mount"
	"github.com/brine-sh/brine/internal/builtin/pip"
	"github.com/brine-sh/brine/internal/builtin/psql"
	"github.com/brine-sh/brine/internal/builtin/sysctl"
	"github.com/brine-sh/brine/internal/builtin/timezone"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// servicesGroup deploys onto a host, sets up its system, and talks to the services on it.
func servicesGroup() group {
	return group{
		functions: [][]*module.Function{
			git.Functions(),
			httpquery.Functions(),
			pip.Functions(),
			docker.Functions(),
			psql.Functions(),
			hosts.Functions(),
			sysctl.Functions(),
			timezone.Functions(),
			locale.Functions(),
			mount.Functions(),
			kmod.Functions(),
			iptables.Functions(),
		},
		states: [][]*state.Function{
			git.States(),
			httpquery.States(),
			loop.States(),
			pip.States(),
			docker.States(),
			psql.States(),
			hosts.States(),
			sysctl.States(),
			timezone.States(),
			locale.States(),
			mount.States(),
			kmod.States(),
			iptables.States(),
		},
	}
}
