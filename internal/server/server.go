// Package server wires a server's parts together, and runs them.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"path/filepath"

	"github.com/brine-sh/brine/api"
	"github.com/brine-sh/brine/api/agentapi"
	"github.com/brine-sh/brine/internal/agent/worker"
	"github.com/brine-sh/brine/internal/builtin"
	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/core/autoscale"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/drift"
	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/core/httpbody"
	"github.com/brine-sh/brine/internal/core/join"
	"github.com/brine-sh/brine/internal/core/monitor"
	"github.com/brine-sh/brine/internal/core/notify"
	"github.com/brine-sh/brine/internal/core/orchestrate"
	"github.com/brine-sh/brine/internal/core/proposal"
	"github.com/brine-sh/brine/internal/core/reactor"
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/core/runner"
	"github.com/brine-sh/brine/internal/core/timetable"
	"github.com/brine-sh/brine/internal/core/transfer"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/host"
	"github.com/brine-sh/brine/internal/host/health"
	"github.com/brine-sh/brine/internal/host/returner"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/sys/version"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/tunnel"
	"github.com/brine-sh/brine/jobs"
	"github.com/brine-sh/brine/store"
	"github.com/brine-sh/brine/store/postgres"
	"github.com/brine-sh/brine/web"
	"github.com/brine-sh/brine/webhooks"
	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
)

// server is what runs once the parts are built.
type server struct {
	cfg         *config.Config
	certificate *fleet.Certificate
	api         *api.API
	access      *auth.Service
	agentAPI    http.Handler
	tunnels     *tunnel.Server
	builtIn     *worker.Worker
	membership  *jobs.Membership
	queue       *river.Client[pgx.Tx]
	health      *health.Board
	// loops run until their context ends.
	loops []func(context.Context)
	log   *slog.Logger
}

// loopback closes the one cycle among the parts. Users' code is at the bottom, since a target may need a pillar and
// a job needs a target; yet it can call runners, read the mine and send events. Likewise a job's end moves on the run
// that started it. The early parts are given these fields' addresses, and build fills them in before anything runs.
type loopback struct {
	link    struct{ wire.Server }
	events  struct{ module.EventSink }
	runners struct{ *runner.Service }
	ended   dispatch.EndListeners
}

// Run serves until ctx ends, and then stops in order.
func Run(ctx context.Context, cfg *config.Config, log *slog.Logger) error {
	log = cfg.Secrets.Logger(log)
	given, faults := readSettings(cfg, log)
	err := errors.Join(faults...)
	if err == nil {
		given.builtInAgent, err = dispatch.BuiltInAgentOf(cfg)
	}
	if err == nil {
		given.autoscale, err = autoscale.ReadSettings(ctx, cfg)
	}
	if err != nil {
		return err
	}
	database, err := postgres.Open(ctx, cfg, log)
	if err != nil {
		return err
	}
	defer database.Close()
	db, err := store.Open(ctx, database.URL, store.Options{
		Rules: given.rules.ByFile(), Secrets: cfg.Secrets, Settings: cfg.Opts, Notices: given.notify.Notices(),
	}, log)
	if err != nil {
		return err
	}
	defer db.Close()
	s, err := build(ctx, cfg, given, db, log)
	if err != nil {
		return err
	}
	defer s.tunnels.Close()
	return s.run(ctx)
}

// build makes each part from those above it.
func build(
	ctx context.Context, cfg *config.Config, given settings, db *store.Store, log *slog.Logger,
) (*server, error) {
	var back loopback

	// The machine, and the agents.
	own, err := host.ForServer(cfg, host.ServerParts{
		BuiltIns: builtin.Functions(), ServerOnly: module.NewRegistry(runner.TemplateFunctions(&back.runners)),
		Ledger: db, Link: &back.link, Events: &back.events, Runners: &back.runners, Log: log,
	})
	if err != nil {
		return nil, err
	}
	certificate, err := fleet.OpenCertificate(ctx, db)
	if err != nil {
		return nil, err
	}
	agents := roster.New(db, own.Pillars, target.Nodegroups(cfg.Opts), log)
	blacklist, err := dispatch.ReadBlacklist(cfg)
	if err != nil {
		return nil, err
	}
	drifts := &drift.Service{
		Store: db, Roster: agents, Functions: builtin.Functions(), CommitOf: own.Pillars.Git().CommitOf,
	}
	dispatcher := dispatch.New(dispatch.Parts{
		Store: db, Roster: agents, BuiltInAgent: given.builtInAgent, BuiltIns: runner.BuiltIns(),
		MayBeReplaced: own.MayReplace, Blacklist: blacklist, Listener: &back.ended, Results: drifts,
	})
	served, err := fleet.New(cfg, db, agents, dispatcher, log)
	if err != nil {
		return nil, err
	}

	// What starts jobs, and what follows them.
	metrics := monitor.New(db, log)
	refusals := monitor.NewRefusals(given.hooks.Hooks(), db, log)
	access, err := auth.New(ctx, cfg, db, agents, dispatcher, log)
	if err != nil {
		return nil, err
	}
	reactions, err := reactor.New(ctx, reactor.Parts{
		Rules: given.rules, Store: db, Dispatcher: dispatcher, Host: own.Host, Monitor: metrics, Log: log,
	})
	if err != nil {
		return nil, err
	}
	schedule, err := timetable.New(cfg, db, dispatcher, log)
	if err != nil {
		return nil, err
	}
	runs := &orchestrate.Orchestrator{
		Store: db, Dispatcher: dispatcher, Host: own.Host, States: state.NewRegistry(builtin.States()...),
		Resolvers: &back.runners, Roster: agents, QueueFor: jobs.QueueForStep, Git: own.Pillars.Git(),
	}
	scaling := autoscale.New(autoscale.Parts{
		Settings: given.autoscale, Store: db, Roster: agents, Dispatcher: dispatcher, Fleet: served,
		ServerKey: certificate.PublicKey, Log: log,
	})
	joining := &join.Tokens{Settings: given.join, Store: db, Dispatcher: dispatcher, ServerKey: certificate.PublicKey}
	notifier := notify.New(notify.Parts{
		Settings: given.notify, Store: db, Roster: agents, IsFromGitHub: given.hooks.IsFromGitHub, Log: log,
	})
	runners := runner.New(runner.Parts{
		Store: db, Roster: agents, Dispatcher: dispatcher, Fleet: served, Certificate: certificate,
		Host: own.Host, Pillars: own.Pillars, Python: own.Python, Joining: joining,
		Runs: runs, Reactor: reactions, Autoscale: scaling, Refusals: refusals, Notify: notifier, Drift: drifts,
	})

	// Background work.
	drains := &jobs.Drains{Store: db, Reactor: reactions, MaxBacklog: given.hooks.MaxBacklog, Log: log}
	queue, err := jobs.New(jobs.Parts{
		Store: db, Drains: drains, Runs: runs, Autoscale: scaling, Notify: notifier, Keep: given.keep,
		KeepAudit: access.KeepAuditFor, Log: log,
	})
	if err != nil {
		return nil, err
	}
	upkeep := &jobs.Upkeep{Dispatcher: dispatcher, Fleet: served, Log: log}
	membership := &jobs.Membership{Store: db, Agent: given.builtInAgent, Registered: served.RecordAllAgain, Log: log}
	notices := &jobs.Notices{Store: db, Service: notifier, Log: log}
	waker := &jobs.RunWaker{Store: db, Runs: runs, Log: log}
	trees := &jobs.TreeWatch{Store: db, Trees: own.Trees(), Log: log}
	reload := &jobs.Reload{Config: cfg, Store: db, Reactor: reactions, Schedule: schedule, Log: log}
	board := health.NewBoard(cfg.DataDir(), cfg.Secrets, log)
	returns := returner.NewQueue(own.Host, board)
	extensions, err := jobs.NewExtensions(ctx, cfg, db, own.Host, board)
	if err != nil {
		return nil, err
	}

	// The surfaces.
	transfers, err := transfer.New(cfg, db, given.builtInAgent, log)
	if err != nil {
		return nil, err
	}
	hooks := &webhooks.Handler{
		Settings: given.hooks, Store: db, Auth: access, Refusals: refusals, OnVerified: scaling.OnHook, Log: log,
		Bodies: httpbody.NewIntake(cfg.DataDir()),
	}
	dashboard := web.New(web.Options{
		Config: cfg, Roster: agents, Auth: access, Dispatcher: dispatcher, Fleet: served, Runs: runs,
		Hooks: hooks, Refusals: refusals, Log: log,
	})
	public, err := api.New(api.Options{
		Config: cfg, Store: db, Dispatcher: dispatcher, Auth: access, Monitor: metrics, Transfers: transfers,
		Hooks: metrics.TimeHooks(hooks), Dashboard: dashboard, Log: log,
	})
	if err != nil {
		return nil, err
	}
	var enroller agentapi.Enroller
	if scaling.InUse() {
		enroller = scaling
	}
	tunnels := tunnel.NewServer(log)
	forAgents := agentapi.New(agentapi.Options{
		Fleet: served, Roster: agents, Files: own.Host.Files(), Vault: own.Pillars.VaultFor, Enroller: enroller,
		Tops: own.TopsFor, Tunnels: tunnels, Log: log, Reports: httpbody.NewIntake(cfg.DataDir()), Store: db,
		Transfers: transfers, Binary: given.join.Binary,
		OnSpotNotice: scaling.OnSpotNotice,
		Proposals:    &proposal.Service{Store: db, Transfers: transfers, Compiler: own.Pillars},
	})

	// The built-in agent, whose tasks are the runners.
	link := served.Link(given.builtInAgent, "")
	builtIn, err := worker.New(worker.Options{
		Server: link, Dir: filepath.Join(cfg.DataDir(), "journal"), Version: version.String(),
		Execute: runners.Execute, Ended: returns.Add, Secrets: cfg.Secrets, Log: log,
	})
	if err != nil {
		return nil, err
	}

	back.link.Server, back.events.EventSink, back.runners.Service = link, builtIn, runners
	back.ended = dispatch.EndListeners{scaling, metrics, runs, notifier}
	return &server{
		cfg: cfg, certificate: certificate, api: public, agentAPI: forAgents, tunnels: tunnels, builtIn: builtIn,
		access: access, membership: membership, queue: queue, health: board, log: log,
		loops: []func(context.Context){
			own.KeepFresh, served.AnnouncePresent, refusals.Run, drains.Run, reactions.FollowAddedRules, schedule.Run,
			upkeep.Run, membership.Run, waker.Run, trees.Run, reload.Run, paceCollector,
			extensions.Run, returns.Run, transfers.Tend, notices.Run, hooks.ReadQueues,
		},
	}, nil
}
