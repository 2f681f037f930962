package agent

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/builtin/states"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/host/schedule"
	"github.com/brine-sh/brine/internal/host/turn"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

func journalDir(dataDir string) string { return filepath.Join(dataDir, "jobs") }

// reserveTurn gives a state run its place in the queue. A run that gets none, as when the queue is too long for it,
// tries for itself and reports why. So does one that follows another function in its job.
func (a *agent) reserveTurn(task wire.Task) *turn.Place {
	if parts := partsOf(task); parts != nil {
		task = parts[0]
	}
	function := a.builtins.Lookup(task.Function)
	if function == nil || !function.AppliesStates {
		return nil
	}
	job := jobOf(task)
	options, err := states.TurnOptions(function, job.Args, job.Kwargs, a.host.Opts)
	if err != nil || options.Concurrent {
		return nil
	}
	place, _ := turn.Reserve(a.host.DataDir, turn.Holder{JID: task.JID, Function: task.Function}, options.RefuseAt)
	return place
}

func jobOf(task wire.Task) module.Job {
	job := module.Job{
		JID: task.JID, Function: task.Function, Kwargs: task.Kwargs.DeepCopy(), User: task.User,
		Target: task.Target.V, TargetType: task.TargetType, RunJID: task.RunJID,
	}
	if task.Args != nil {
		job.Args = value.Listify(value.Copy(task.Args))
	}
	return job
}

func (a *agent) executeOne(ctx context.Context, task wire.Task) wire.Result {
	if task.Kind != wire.KindModule {
		return wire.ErrorResult(fmt.Errorf("an agent cannot run a task of the kind %q", task.Kind))
	}
	ctx = control.WithHandler(ctx, a.handle)
	defer a.activity.begin(task)()
	a.log.Debug("running a job", "jid", task.JID, "function", task.Function, "user", task.User)
	release, err := a.admit(ctx, task)
	if err != nil {
		a.log.Warn("a job is refused", "jid", task.JID, "function", task.Function, "error", err)
		return wire.Result{Return: value.Box{V: fmt.Sprintf("ERROR executing '%s': %v", task.Function, err)}, Retcode: 1}
	}
	defer release()
	jobHost, err := a.hostFor(ctx, task)
	if err != nil {
		return wire.ErrorResult(fmt.Errorf("cannot get the server's settings for state runs: %w", err))
	}
	a.host.Secrets.Add(task.Secrets...)
	call := module.NewCall(ctx, jobHost, jobOf(task))
	result := module.Execute(call)
	if task.ID == 0 && !result.Success && ctx.Err() == nil {
		// No caller waits for it. A state run's details are in the job history.
		reason, _ := value.AsString(a.host.Secrets.Value(result.Return.V))
		a.log.Warn("a job of the agent's own failed", "jid", task.JID, "function", task.Function,
			"error", fmt.Sprintf("%.500s", reason))
	}
	a.worker.GrainsChanged()
	return result
}

// hostFor gives the state functions the server's settings, anew each time since a restart may change them.
func (a *agent) hostFor(ctx context.Context, task wire.Task) (_ *module.Host, err error) {
	if a.client == nil || a.settings.localFiles() || !strings.HasPrefix(task.Function, "state.") {
		return a.host, nil
	}
	given := task.StateSettings
	if given == nil {
		given, err = a.client.StateSettings(ctx, true)
	}
	derived := *a.host
	derived.Opts = withStateSettings(a.host.Opts, given)
	return &derived, err
}

func (a *agent) startOwn(function string, args []any, kwargs *value.Dict, own control.Own) {
	a.worker.StartOwn(a.ownTask(function, args, kwargs), own)
}

func (a *agent) ownTask(function string, args []any, kwargs *value.Dict) wire.Task {
	return wire.Task{
		JID: wire.NewJID(), Kind: wire.KindModule, Function: function, Args: value.NewList(args...), Kwargs: kwargs.Clone(),
		Target: value.Box{V: a.host.ID}, TargetType: "glob",
	}
}

// launcher runs the schedule's entries as jobs.
type launcher struct{ *agent }

func (l launcher) Launch(entry schedule.Entry) {
	task := l.ownTask(entry.Function, entry.Args, entry.Kwargs)
	task.Returners, task.Metadata.V = entry.Returners, entry.Written.Get("metadata")
	l.worker.StartOwn(task, control.Own{
		Schedule: entry.Name, Quiet: !entry.Record,
		Metadata: entry.Metadata, Secrets: l.host.Secrets.Fingerprints(entry.Metadata),
	})
}

func (l launcher) Running(name string) (count int) {
	for _, job := range l.worker.Jobs() {
		if job.Own != nil && job.Own.Schedule == name {
			count++
		}
	}
	return count
}
