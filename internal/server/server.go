// Package server wires a server's parts together, and runs them.
package server

import (
	"context"
	"log/slog"
	"net/http"
	"path/filepath"

	"github.com/riverqueue/river"

	"github.com/brine-sh/brine/api"
	"github.com/brine-sh/brine/api/agentapi"
	"github.com/brine-sh/brine/internal/agent/worker"
	"github.com/brine-sh/brine/internal/builtin"
	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/core/autoscale"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/core/monitor"
	"github.com/brine-sh/brine/internal/core/orchestrate"
	"github.com/brine-sh/brine/internal/core/reactor"
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/core/runner"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/sys/version"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/tunnel"
	"github.com/brine-sh/brine/jobs"
	"github.com/brine-sh/brine/store"
	"github.com/brine-sh/brine/store/postgres"
	"github.com/brine-sh/brine/webhooks"
)

// server holds the parts. Each step of assemble fills in some, from those before it.
type server struct {
	cfg   *config.Config
	log   *slog.Logger
	store *store.Store

	certificate  *certificate
	monitor      *monitor.Monitor
	host         *module.Host
	pillars      *host.PillarCompiler
	dispatcher   *dispatch.Dispatcher
	fleet        *fleet.Fleet
	runners      *runner.Server
	builtIn      *worker.Worker
	reactor      *reactor.Reactor
	orchestrator *orchestrate.Orchestrator
	workers      *river.Workers
	upkeep       *jobs.Upkeep
	membership   *jobs.Membership
	hooks        *webhooks.Handler
	autoscale    *autoscale.Service
	api          *api.API
	agentAPI     http.Handler
	tunnels      *tunnel.Server
	// background holds loops that run until their context ends.
	background []func(context.Context)
}

// Run serves until ctx ends, and then stops in order.
func Run(ctx context.Context, cfg *config.Config, log *slog.Logger) error {
	database, err := postgres.Open(ctx, cfg, log)
	if err != nil {
		return err
	}
	defer database.Close()
	db, err := store.Open(ctx, database.URL, log)
	if err != nil {
		return err
	}
	defer db.Close()
	s := &server{cfg: cfg, log: log, store: db, workers: river.NewWorkers(), tunnels: tunnel.NewServer(log)}
	defer s.tunnels.Close()
	if err := s.assemble(ctx); err != nil {
		return err
	}
	return s.run(ctx)
}

func (s *server) assemble(ctx context.Context) error {
	for _, step := range []func(context.Context) error{
		s.addCertificate,
		s.addFleet,
		s.addSources,
		s.addOperations,
		s.addTreeWatch,
		s.addHooks,
		s.addReactor,
		s.addRunners,
		s.addCustomCode,
		s.addAPI,
		s.addBuiltInAgent,
		s.addQueue,
		s.startAutoscaling,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) addFleet(ctx context.Context) (err error) {
	if s.host, err = host.ForServer(s.cfg, builtin.Functions(), s.log); err != nil {
		return err
	}
	if s.pillars, err = host.NewPillarCompiler(s.cfg, builtin.Functions(), s.log); err != nil {
		return err
	}
	s.host.Files = s.pillars.States
	s.host.Pillar = host.NewPillar(func(ctx context.Context, request wire.PillarRequest) (*value.Dict, error) {
		return s.pillars.CompileOwn(ctx, s.cfg.ID, s.host.Grains.Current(), request)
	})
	node, err := nodeID(s.cfg.DataDir())
	if err != nil {
		return err
	}
	agents := roster.New(s.store, s.pillars, target.Nodegroups(s.cfg.Opts), s.log)
	s.dispatcher = dispatch.New(s.store, agents, store.BuiltInAgent(s.cfg.ID, node))
	if s.fleet, err = fleet.New(s.cfg, s.dispatcher, s.log); err != nil {
		return err
	}
	s.host.Server = s.fleet.Link(s.dispatcher.BuiltInAgent, "")
	s.upkeep = &jobs.Upkeep{Dispatcher: s.dispatcher, Fleet: s.fleet, Log: s.log}
	s.membership = &jobs.Membership{Store: s.store, Agent: s.dispatcher.BuiltInAgent, Registered: s.fleet.RecordAllAgain, Log: s.log}
	enroller, err := s.addAutoscale(ctx)
	s.agentAPI = agentapi.New(agentapi.Options{
		Fleet: s.fleet, Roster: agents, Files: s.host.Files(), Vault: s.pillars.VaultFor, Enroller: enroller, Tunnels: s.tunnels, Log: s.log,
	})
	return err
}

func (s *server) addHooks(context.Context) (err error) {
	s.hooks, err = webhooks.New(s.cfg, s.store, s.log)
	s.background = append(s.background, s.hooks.RecordRefusals)
	return err
}

func (s *server) addRunners(context.Context) error {
	s.runners = &runner.Server{
		Store: s.store, Dispatcher: s.dispatcher, Fleet: s.fleet, Pillars: s.pillars, Host: s.host, PublicKey: s.certificate.publicKey,
		Resolvers: map[string]module.Resolver{},
	}
	runners, wheel := s.declareRunners()
	s.dispatcher.BuiltIns = map[string]*module.Registry{wire.KindModule: builtin.Functions(), wire.KindRunner: runners, wire.KindWheel: wheel}
	s.runners.Resolvers[wire.KindRunner], s.runners.Resolvers[wire.KindWheel] = runners, wheel
	s.host.Functions = module.Overlay{Over: module.NewRegistry(s.runners.TemplateFunctions()), Under: s.host.Functions}
	s.pillars.Share(s.host)
	return nil
}

func (s *server) addAPI(ctx context.Context) error {
	access, err := auth.New(ctx, s.cfg, s.store, s.dispatcher, s.log)
	if err != nil {
		return err
	}
	if s.api, err = api.New(api.Options{Config: s.cfg, Dispatcher: s.dispatcher, Auth: access, Monitor: s.monitor, Log: s.log}); err != nil {
		return err
	}
	s.hooks.Authenticate = func(r *http.Request) error {
		_, err := s.api.Identify(r)
		return err
	}
	s.hooks.Backlog, s.upkeep.CountBacklogTo = s.upkeep.Backlog, s.hooks.Settings.MaxBacklog
	s.hooks.Trace = s.api.TraceFor
	s.api.MountHooks(s.monitor.TimeHooks(s.hooks))
	s.addDashboard(access)
	return nil
}

func (s *server) addBuiltInAgent(context.Context) (err error) {
	s.builtIn, err = worker.New(worker.Options{
		Server: s.host.Server, Dir: filepath.Join(s.cfg.DataDir(), "journal"), Version: version.String(),
		Execute: s.runners.Execute, Log: s.log,
	})
	s.host.Events = s.builtIn
	return err
}

func (s *server) addQueue(context.Context) (err error) {
	s.store.Queue, err = jobs.NewQueue(s.store, s.workers, s.log, jobs.PrunePeriodically())
	return err
}
