package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/sys/version"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print brine's version",
		Args:  cobra.NoArgs,
		Run:   func(*cobra.Command, []string) { fmt.Println(versionLine("brine")) },
	}
}

// versionLine puts Salt's version second under Salt's names, which is where scripts look for it.
func versionLine(program string) string {
	if program == "brine" {
		return "brine " + version.String()
	}
	return fmt.Sprintf("%s 3006.0 (brine %s)", program, version.String())
}
