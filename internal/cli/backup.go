//go:build linux

package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/data/config"
)

func backupCommand() *cobra.Command {
	var f configFlags
	command := &cobra.Command{
		Use: "backup [flags] FILE", Short: "Save the server's database, while it runs or not",
		Args: cobra.MatchAll(needs("file"), cobra.MaximumNArgs(1)),
		RunE: func(command *cobra.Command, args []string) error {
			cfg, log, err := f.load(config.Server, nil)
			if err == nil {
				err = saveBackup(command.Context(), cfg, args[0], log)
			}
			if err == nil {
				fmt.Printf("Saved to %s. It holds the servers' private keys: keep it secret.\n", args[0])
			}
			return err
		},
	}
	f.register(command)
	return command
}

func restoreCommand() *cobra.Command {
	var f configFlags
	var resume bool
	command := &cobra.Command{
		Use: "restore [flags] FILE", Short: "Load a backup into an empty database",
		Args: cobra.MatchAll(needs("file"), cobra.MaximumNArgs(1)),
		RunE: func(command *cobra.Command, args []string) error {
			cfg, log, err := f.load(config.Server, nil)
			if err != nil {
				return err
			}
			ended, err := restoreBackup(command.Context(), cfg, args[0], resume, log)
			if err == nil {
				fmt.Printf("Restored. Jobs cancelled: %d. Reactions suppressed: %d.\n", ended.Jobs, ended.Reactions)
				fmt.Println("If you deleted keys or revoked tokens after the backup, do so again: they work once more.")
			}
			return err
		},
	}
	f.register(command)
	command.Flags().BoolVar(&resume, "resume", false,
		"carry on the work that is open in the backup; only if no server has run since it was made")
	return command
}
