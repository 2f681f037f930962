// Package runas makes this process the account that the setting user names, and gives that account brine's files.
package runas

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
)

// Become returns nil once the process runs as the account of cfg's user, which is whoever started it unless set. Root
// first hands the folders over, and cannot be regained. It must be called before the process opens anything in them.
func Become(ctx context.Context, cfg *config.Config, folders ...string) error {
	if !cfg.IsSet("user") && os.Geteuid() != 0 {
		return nil
	}
	name := value.Str(cfg.Opts.Get("user"))
	if err := become(ctx, cfg, name, folders); err != nil {
		return fmt.Errorf("%s: brine cannot run as the user '%s': %w", cfg.Where("user"), name, err)
	}
	return nil
}

func become(ctx context.Context, cfg *config.Config, name string, folders []string) error {
	var account shell.Account
	if name != "root" {
		var err error
		if account, err = shell.LookupUser(ctx, name); err != nil {
			return errors.New("there is no such account: make it, or change 'user'")
		}
	}
	if os.Geteuid() != 0 {
		if account.UID != os.Geteuid() {
			return errors.New("start it as root or as that user, or remove 'user'")
		}
		return nil
	}
	for _, folder := range folders {
		if err := handOver(cfg.Opts.GetString("root_dir"), folder, account); err != nil {
			return fmt.Errorf("handing over %s: %w", folder, err)
		}
	}
	if account.UID == 0 {
		return nil
	}
	if err := switchTo(ctx, account); err != nil {
		return err
	}
	for _, folder := range folders {
		if _, err := os.Stat(folder); err != nil {
			return fmt.Errorf("%w: let that user enter the folders above it", err)
		}
	}
	return nil
}

func switchTo(ctx context.Context, account shell.Account) error {
	groups, err := account.Groups(ctx)
	if err != nil {
		return err
	}
	// Go applies these to every thread. Only root may make the first two, so they come before the third.
	return errors.Join(
		syscall.Setgroups(groups), syscall.Setgid(account.GID), syscall.Setuid(account.UID),
		os.Setenv("HOME", account.Home), os.Setenv("USER", account.Name), os.Setenv("LOGNAME", account.Name),
	)
}
