//go:build linux

package cli

import (
	"context"
	"os"
	"path/filepath"

	"github.com/brine-sh/brine/internal/core/transfer"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/runas"
	"github.com/brine-sh/brine/store/postgres"
)

// becomeDaemonUser applies the setting user to a server or an agent.
func becomeDaemonUser(ctx context.Context, cfg *config.Config) error {
	folders := []string{cfg.DataDir(), cfg.CacheDir()}
	if cfg.Role == config.Server {
		folders = append(folders, filepath.Dir(cfg.SocketPath()))
	}
	// Root leaves this one alone, since a Salt master beside it may own it.
	if cfg.Role == config.Server && value.Truth(cfg.Opts.Get("file_recv")) && cfg.Opts.GetString("user") != "root" {
		folders = append(folders, transfer.PushFolder(cfg))
	}
	// Postgres never runs as root, so under root its files stay with the account that has them.
	if cfg.Role == config.Server && os.Geteuid() == 0 && cfg.Opts.GetString("user") != "root" {
		release, err := postgres.Hold(ctx, cfg)
		if err != nil {
			return err
		}
		defer release()
		folders = append(folders, cfg.DatabaseDir())
	}
	return runas.Become(ctx, cfg, folders...)
}

// becomeCallUser makes root's salt-call the agent's user, whose files it shares. Anyone else stays who they are.
func becomeCallUser(ctx context.Context, cfg *config.Config) error {
	if os.Geteuid() != 0 || cfg.Opts.GetString("user") == "root" {
		return nil
	}
	return becomeDaemonUser(ctx, cfg)
}
