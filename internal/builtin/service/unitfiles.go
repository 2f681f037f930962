package service

import (
	"context"
	"fmt"

	"github.com/brine-sh/brine/internal/host/hostfs"
)

// unitFiles are the units of a system whose systemd is not running. They can be enabled, but not started.
type unitFiles struct{ root string }

func (u unitFiles) option() string { return "--root=" + u.root }

func (u unitFiles) list(ctx context.Context) ([]string, error) { return listUnits(ctx, u.option()) }

func (u unitFiles) inspect(ctx context.Context, name string) (status, error) {
	if !hostfs.IsDir(u.root) {
		return status{}, fmt.Errorf("the root %s is not a directory", u.root)
	}
	return enablement(ctx, unitOf(name), u.option())
}

func (u unitFiles) control(_ context.Context, verb, name string, _ bool) error {
	return fmt.Errorf("cannot %s %s: it has no init script, and systemd is not running in %s", verb, name, u.root)
}

func (u unitFiles) setEnabled(ctx context.Context, name string, enabled bool) error {
	_, err := systemctl(ctx, u.option(), enableVerb(enabled), "--", unitOf(name))
	return err
}
