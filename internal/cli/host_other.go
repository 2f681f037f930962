//go:build !linux

package cli

import (
	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/lang/module"
)

// Servers and agents run on Linux. Elsewhere, brine is the client of a server.

func hostPrograms() map[string]func() *cobra.Command { return map[string]func() *cobra.Command{} }

func hostCommands() []*cobra.Command { return nil }

func knownFunctions() *module.Registry { return module.NewRegistry() }
