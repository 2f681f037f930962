package builtin

import (
	"github.com/brine-sh/brine/internal/builtin/accounts"
	"github.com/brine-sh/brine/internal/builtin/alternatives"
	"github.com/brine-sh/brine/internal/builtin/pkg"
	"github.com/brine-sh/brine/internal/module"
)

// systemGroup manages the operating system: packages, services, accounts and their settings.
func systemGroup() group {
	return group{functions: [][]*module.Function{accounts.Functions(), alternatives.Functions(), pkg.Functions()}}
}
