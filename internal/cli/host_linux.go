package cli

import (
	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/builtin"
	"github.com/brine-sh/brine/internal/lang/module"
)

// hostPrograms gives those of Salt's commands that work on the machine itself, by name.
func hostPrograms() map[string]func() *cobra.Command {
	return map[string]func() *cobra.Command{
		"salt-call": callCommand, "salt-master": serverCommand, "salt-minion": agentCommand,
	}
}

// hostCommands gives brine's own commands that do.
func hostCommands() []*cobra.Command {
	return []*cobra.Command{
		backupCommand(), checkCommand(), devCommand(), doctorCommand(), enrolCommand(), restoreCommand(),
	}
}

func knownFunctions() *module.Registry { return builtin.Functions() }
