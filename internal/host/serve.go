package host

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/python"
	"github.com/brine-sh/brine/internal/host/source/gitfs"
	"github.com/brine-sh/brine/internal/host/source/vault"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// ServerParts are what a server's host is built on.
type ServerParts struct {
	BuiltIns module.Resolver
	// ServerOnly holds the execution functions that no agent has.
	ServerOnly *module.Registry
	Ledger     gitfs.Ledger
	// Link is the server as its built-in agent sees it, and Events is that agent.
	Link    wire.Server
	Events  module.EventSink
	Runners python.Server
	Log     *slog.Logger
}

// Server is a server's own host, on which reactors, runners and orchestrations run. It shares its functions, custom
// code and trees with the compiler of agents' pillars.
type Server struct {
	Host    *module.Host
	Pillars *PillarCompiler
	Python  *python.Bridge
	// vault is nil without the setting of that name.
	vault *vault.Client
}

// ForServer returns a server's host.
func ForServer(cfg *config.Config, p ServerParts) (*Server, error) {
	compiler, err := newPillarCompiler(cfg, p)
	if err != nil {
		return nil, err
	}
	own, err := compiler.ownHost(cfg, "salt-master")
	if err != nil {
		return nil, err
	}
	own.Events = p.Events
	own.Pillar = NewPillar(func(ctx context.Context, request wire.PillarRequest) (*value.Dict, error) {
		return compiler.CompileOwn(ctx, cfg.ID, own.Grains.Current(), request)
	})
	s := &Server{Host: own, Pillars: compiler, Python: own.Custom.(*python.Bridge)}
	if cfg.Opts.GetDict("vault").Len() > 0 {
		if s.vault, err = vault.Open(cfg.Opts); err != nil {
			return nil, fmt.Errorf("%s: %w", cfg.Where("vault"), err)
		}
	}
	return s, nil
}

// KeepFresh fetches the git remotes and renews the Vault token, until ctx ends.
func (s *Server) KeepFresh(ctx context.Context) {
	var loops sync.WaitGroup
	defer loops.Wait()
	if s.vault != nil {
		loops.Go(func() { s.vault.KeepAlive(ctx, s.Host.Log) })
	}
	s.Pillars.git.Run(ctx)
}

// MayReplace tells whether custom code may stand in for a built-in function of a kind of task.
func (s *Server) MayReplace(ctx context.Context, kind, function string) bool {
	return s.Python.MayReplace(module.NewCall(ctx, s.Host, module.Job{}), kind, function)
}

// Trees returns the trees that are folders on this machine, by the names of their settings.
func (s *Server) Trees() map[string]tree.Source {
	return map[string]tree.Source{"file_roots": s.Host.Files(), "pillar_roots": s.Pillars.pillars}
}
