package agent

import (
	"context"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/host/returner"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// keepForReturners queues a result. As in Salt, the return setting does not apply to the schedule, which has its own.
func (a *agent) keepForReturners(task wire.Task, schedule string, result wire.Result) {
	if schedule == "" {
		task.Returners = task.With(a.host.Opts.Get("return"))
	} else if !isAgentsOwnEntry(schedule) {
		task.Returners = task.With(a.host.Opts.Get("schedule_returner"))
	}
	a.returns.Add(task, schedule, result)
}

func isAgentsOwnEntry(name string) bool {
	return name == "__mine_interval" || name == "__update_grains"
}

// Return gives salt-call's result to the returners in the return setting. What they do not take is left to the agent.
func Return(ctx context.Context, host *module.Host, job module.Job, result wire.Result) {
	task := wire.Task{
		JID: job.JID, Function: job.Function, Args: value.NewList(job.Args...), Kwargs: job.Kwargs, User: job.User,
		Returners: wire.Returners{}.With(host.Opts.Get("return")),
	}
	if returner.NewQueue(host, nil).Deliver(ctx, task, result) {
		// With no agent, the next salt-call tries again.
		_, _ = control.Send(ctx, host.DataDir, control.Request{Op: control.CollectSpool})
	}
}
