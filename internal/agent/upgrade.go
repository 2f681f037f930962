package agent

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/brine-sh/brine/internal/agent/upgrade"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/lang/module"
)

// RunAsProcess is Run for an agent that has its process to itself, and so can replace it with an upgrade. On trial, it
// ends with upgrade.ErrPassed if all is well.
func RunAsProcess(
	ctx context.Context, cfg *config.Config, functions module.Resolver, onTrial bool, log *slog.Logger,
) error {
	process := upgrade.Begin(onTrial)
	err := run(ctx, cfg, functions, process, log)
	return errors.Join(process.Finish(ctx), err)
}

func (a *agent) upgrade(ctx context.Context, order control.UpgradeOrder) (*value.Dict, error) {
	isWholeJob := func(job control.Running) bool {
		return job.Task.JID == order.JID && job.Task.Function == "agent.upgrade" && job.Own == nil
	}
	switch {
	case a.process == nil || a.client == nil:
		return nil, errors.New("only an agent that has a server, and a process of its own, can upgrade")
	case !order.Test && !slices.ContainsFunc(a.worker.Jobs(), isWholeJob):
		return nil, errors.New("an upgrade must be a job of its own, from the server: use `brine upgrade`")
	}
	return a.process.Upgrade(ctx, upgrade.Agent{ID: a.host.ID, Server: a.client, Worker: a.worker, Stop: a.stop}, order)
}
