package builtin

import (
	"github.com/brine-sh/brine/internal/builtin/accounts"
	"github.com/brine-sh/brine/internal/builtin/aliases"
	"github.com/brine-sh/brine/internal/builtin/alternatives"
	"github.com/brine-sh/brine/internal/builtin/cron"
	"github.com/brine-sh/brine/internal/builtin/pkg"
	"github.com/brine-sh/brine/internal/builtin/service"
	"github.com/brine-sh/brine/internal/builtin/ssh"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// systemGroup manages the operating system: packages, services, accounts and their settings.
func systemGroup() group {
	return group{
		functions: [][]*module.Function{
			accounts.Functions(), aliases.Functions(), alternatives.Functions(), cron.Functions(), pkg.Functions(), service.Functions(), ssh.Functions(),
		},
		states: [][]*state.Function{
			accounts.States(), aliases.States(), alternatives.States(), cron.States(), pkg.States(), service.States(), ssh.States(),
		},
	}
}
