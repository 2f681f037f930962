//go:build linux

package cli

import (
	"context"
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/agent"
	"github.com/brine-sh/brine/internal/agent/upgrade"
	"github.com/brine-sh/brine/internal/core/runner"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/server"
)

// daemon runs until ctx ends.
type daemon func(ctx context.Context, cfg *config.Config, log *slog.Logger) error

func serverCommand() *cobra.Command {
	return daemonCommand("server", "Run the server, with its API, reactor and database (salt-master)",
		config.Server, server.Run)
}

func agentCommand() *cobra.Command {
	var onTrial bool
	command := daemonCommand("agent", "Run an agent (salt-minion)", config.Agent,
		func(ctx context.Context, cfg *config.Config, log *slog.Logger) error {
			err := agent.RunAsProcess(ctx, cfg, runner.ForAgent(cfg, cfg.Secrets.Logger(log)), onTrial, log)
			if errors.Is(err, upgrade.ErrPassed) {
				return exit(upgrade.PassedCode, "")
			}
			return err
		})
	command.Flags().BoolVar(&onTrial, upgrade.TrialFlag, false, "")
	command.Flags().Lookup(upgrade.TrialFlag).Hidden = true
	return command
}

func runAgent(ctx context.Context, cfg *config.Config, log *slog.Logger) error {
	return agent.Run(ctx, cfg, runner.ForAgent(cfg, cfg.Secrets.Logger(log)), log)
}

func daemonCommand(name, summary string, role config.Role, run daemon) *cobra.Command {
	var flags configFlags
	var background bool
	command := &cobra.Command{Use: name + " [flags]", Short: summary, Args: cobra.NoArgs}
	command.RunE = func(command *cobra.Command, _ []string) error {
		if background {
			return usageError("brine stays in the foreground: run it under systemd or another supervisor")
		}
		cfg, log, err := flags.loadDaemon(role)
		if err != nil {
			return err
		}
		if err := cfg.Refusal(); err != nil {
			return err
		}
		if err := cfg.RememberID(); err != nil {
			log.Warn(err.Error())
		}
		if err := becomeDaemonUser(command.Context(), cfg); err != nil {
			return err
		}
		return run.untilStopped(command.Context(), cfg, log)
	}
	flags.register(command)
	command.Flags().BoolVarP(&background, "daemon", "d", false, "")
	command.Flags().Lookup("daemon").Hidden = true
	return command
}

// untilStopped takes being asked to stop for success, even during the start.
func (run daemon) untilStopped(ctx context.Context, cfg *config.Config, log *slog.Logger) error {
	err := run(ctx, cfg, log)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}
