// Package agent is the program on each managed host. Run is the long-lived agent, and Connect gives salt-call the
// same server.
package agent

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/agent/remote"
	"github.com/brine-sh/brine/internal/agent/upgrade"
	"github.com/brine-sh/brine/internal/agent/worker"
	"github.com/brine-sh/brine/internal/builtin"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host"
	"github.com/brine-sh/brine/internal/host/beacon"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/host/engine"
	"github.com/brine-sh/brine/internal/host/health"
	"github.com/brine-sh/brine/internal/host/returner"
	"github.com/brine-sh/brine/internal/host/schedule"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/version"
	"github.com/brine-sh/brine/internal/wire"
)

// jobRetryLimit is how long a job waits for files or pillar while the server is away: less than agent_timeout.
const jobRetryLimit = 2 * time.Minute

type agent struct {
	settings  settings
	host      *module.Host
	client    *remote.Client // nil without a server
	builtins  *module.Registry
	worker    *worker.Worker
	activity  *activity
	beacons   *beacon.Manager
	scheduler *schedule.Scheduler
	spool     spool
	engines   []engine.Engine
	returns   *returner.Queue
	health    *health.Board
	blackout  *blackout
	slots     chan struct{} // nil without process_count_max
	greetings chan struct{}
	process   *upgrade.Process // nil if it cannot upgrade
	stop      func()
	log       *slog.Logger

	loading sync.Mutex
	// pillar is the latest that compiled, and sessions counts the sessions that the server has opened.
	pillar   *value.Dict
	sessions int
}

// Run is the agent. It returns when ctx ends, or at once if it cannot start.
func Run(ctx context.Context, cfg *config.Config, functions module.Resolver, log *slog.Logger) error {
	return run(ctx, cfg, functions, nil, log)
}

func run(
	ctx context.Context, cfg *config.Config, functions module.Resolver, process *upgrade.Process, log *slog.Logger,
) error {
	log = cfg.Secrets.Logger(log)
	a, err := assemble(cfg, functions, process, log)
	if err != nil {
		return err
	}
	ctx, a.stop = context.WithCancel(control.WithHandler(ctx, a.handle))
	defer a.stop()
	a.beacons = beacon.NewManager(ctx, a.host, a.activity)
	a.scheduler = schedule.NewScheduler(launcher{a}, log)
	defer a.scheduler.Update(nil)
	if a.client != nil {
		defer a.client.Close()
	}
	for _, table := range []control.Table{control.Beacons, control.Schedule} {
		a.logFault("cannot drop unsaved changes", table.DropUnsaved(a.host))
	}
	// Neither salt-call's news nor its spool is a reason to refuse jobs.
	stopServing, err := control.Serve(ctx, a.host.DataDir, a.handle)
	a.logFault("salt-call cannot reach this agent", err)
	if err == nil {
		defer stopServing()
	}
	a.logFault("cannot take over salt-call's events", a.collectSpool(ctx))
	a.logFault("cannot load the beacons", a.reload())

	log.Info("the agent has started", "id", cfg.ID, "version", version.String())
	a.health.Clear()
	defer a.health.Clear()
	var background sync.WaitGroup
	background.Go(func() { a.refreshLoop(ctx) })
	background.Go(func() { a.watchSpot(ctx) })
	// A trial lasts a moment, and would only cut users' code off.
	if !process.Carried().Alone {
		background.Go(func() { a.returns.Run(ctx) })
		for _, each := range a.engines {
			background.Go(func() { each.Supervise(ctx, a.host, a.health) })
		}
	}
	defer background.Wait()
	return a.worker.Run(ctx)
}

func assemble(
	cfg *config.Config, functions module.Resolver, process *upgrade.Process, log *slog.Logger,
) (*agent, error) {
	s, err := readSettings(cfg)
	if err != nil {
		return nil, err
	}
	local, err := host.Local(cfg, functions, log)
	if err != nil {
		return nil, err
	}
	local.Opts.Set("__cli", "salt-minion")
	a := &agent{
		settings: s, host: local, activity: newActivity(local.DataDir), spool: spoolIn(local.DataDir),
		builtins: builtin.Functions(), greetings: make(chan struct{}, 1), process: process, log: log,
	}
	a.health = health.NewBoard(local.DataDir, local.Secrets, log)
	a.returns = returner.NewQueue(local, a.health)
	if a.engines, err = engine.Read(cfg); err != nil {
		return nil, err
	}
	if a.blackout, err = openBlackout(local.DataDir); err != nil {
		return nil, err
	}
	if s.MaxJobs > 0 {
		a.slots = make(chan struct{}, s.MaxJobs)
	}
	var server wire.Server = noServer{}
	if s.hasServer() {
		if a.client, err = s.client(cfg, local.Grains, jobRetryLimit, true, log); err != nil {
			return nil, err
		}
		attach(local, a.client, s)
		server = activityServer{a.client, a.activity}
	}
	local.Pillar = notifyingPillar{local.Pillar, a.onPillarRefreshed}
	a.worker, err = worker.New(worker.Options{
		Server: server, Dir: journalDir(local.DataDir), Version: version.String(), Grains: local.Grains.Current,
		ID: local.ID, BootID: string(s.BootID), Carried: process.Carried(),
		Reserve: a.reserveTurn, Execute: a.execute, Ended: a.keepForReturners, Greeted: a.greeted,
		StartGrains: value.Strings(s.StartGrains), MaxResult: s.MaxResultBytes, Secrets: local.Secrets, Log: log,
	})
	local.Events = secretListingSink{a.worker, local.Secrets}
	return a, err
}

// handle is the agent's control.Handler.
func (a *agent) handle(ctx context.Context, request control.Request) (reply control.Reply, err error) {
	switch request.Op {
	case control.ListJobs:
		reply.Jobs = a.worker.Jobs()
	case control.SignalJob:
		reply.Found = a.worker.Signal(request.Name, request.Signal)
	case control.RefreshGrains:
		err = a.host.Grains.Refresh(ctx)
		a.worker.GrainsChanged()
	case control.RefreshPillar:
		err = a.host.Pillar.Refresh(ctx)
	case control.Reload:
		err = a.reload()
	case control.CollectSpool:
		a.returns.Wake()
		err = a.collectSpool(ctx)
	case control.RunScheduled:
		err = a.scheduler.RunNow(request.Name)
	case control.NextScheduled:
		reply.Time, reply.Past = a.scheduler.NextStart(request.Name), a.scheduler.Past(request.Name)
	case control.Upgrade:
		reply.Upgrade, err = a.upgrade(ctx, request.Upgrade)
	default:
		err = fmt.Errorf("the running agent is too old to know %q; restart it", request.Op)
	}
	return reply, err
}

func (a *agent) collectSpool(ctx context.Context) error {
	return a.spool.drain(a.log, func(event wire.Event) error { return a.worker.Send(ctx, event) })
}

func (a *agent) logFault(message string, err error) {
	if err != nil {
		a.log.Error(message, "error", err)
	}
}
