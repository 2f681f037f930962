//go:build linux

package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/cli/doctor"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/output"
)

func doctorCommand() *cobra.Command {
	var f configFlags
	command := &cobra.Command{
		Use:       "doctor [flags] [server|agent|aws]",
		Short:     "Check this host's server or agent, and say how to mend each fault",
		ValidArgs: []string{"server", "agent", "aws"}, Args: cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(command *cobra.Command, named []string) error {
			examined, faults := 0, 0
			for _, part := range []struct {
				name string
				role config.Role
			}{{"server", config.Server}, {"agent", config.Agent}} {
				if len(named) == 0 && isConfigured(part.role, f.dir) || len(named) == 1 && named[0] == part.name {
					fmt.Printf("The %s:\n", part.name)
					examined, faults = examined+1, faults+printFindings(doctor.Examine(command.Context(), part.role, f.dir))
				}
			}
			if len(named) == 0 && isConfigured(config.Server, f.dir) || slices.Contains(named, "aws") {
				findings := doctor.ExamineAWS(command.Context(), f.dir)
				if faults > 0 {
					// A config that cannot be read has been named above.
					findings = slices.DeleteFunc(findings, func(f doctor.Finding) bool { return f.Subject == "config" })
				}
				if len(findings) > 0 {
					fmt.Println("AWS:")
				} else if len(named) > 0 {
					fmt.Println("The server reads no queue, and has no setting autoscale.")
				}
				examined, faults = examined+1, faults+printFindings(findings)
			}
			if examined == 0 {
				return usageError("there is no master or minion file here; name their folder with -c")
			}
			return exit(min(faults, exitFailed), "")
		},
	}
	f.register(command)
	return command
}

func isConfigured(role config.Role, dir string) bool {
	if dir == "" {
		dir, _ = config.DefaultDir(role)
	}
	_, err := os.Stat(filepath.Join(dir, string(role)))
	parts, _ := filepath.Glob(filepath.Join(dir, string(role)+".d", "*.conf"))
	return err == nil || len(parts) > 0
}

func printFindings(findings []doctor.Finding) (faults int) {
	for _, finding := range findings {
		fmt.Println(output.Harmless(fmt.Sprintf("  %-8s %-12s %s", finding.Level, finding.Subject, finding.Message)))
		if finding.Remedy != "" {
			fmt.Printf("  %-21s To mend it: %s.\n", "", finding.Remedy)
		}
		if finding.Level == doctor.Fault {
			faults++
		}
	}
	return faults
}
