// Package host assembles the module.Host that functions run on: an agent's, the server's own, and the one on which a
// pillar is rendered.
package host

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/grains"
	"github.com/brine-sh/brine/internal/host/python"
	"github.com/brine-sh/brine/internal/host/restrict"
	"github.com/brine-sh/brine/internal/host/source/gitfs"
	"github.com/brine-sh/brine/internal/host/source/roots"
	"github.com/brine-sh/brine/internal/host/source/tops"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// Local returns a host that needs no server: its trees are file_roots and pillar_roots. An agent replaces its Pillar,
// Files, Tops, Server and Events. Grains and pillar are worked out when first read.
func Local(cfg *config.Config, builtins module.Resolver, log *slog.Logger) (*module.Host, error) {
	compiler, err := newPillarCompiler(cfg, ServerParts{BuiltIns: builtins, Log: log})
	if err != nil {
		return nil, err
	}
	host, err := compiler.ownHost(cfg, "salt-call")
	if err != nil {
		return nil, err
	}
	host.Pillar = NewPillar(func(ctx context.Context, request wire.PillarRequest) (*value.Dict, error) {
		request.SaltEnv = cmp.Or(request.SaltEnv, cfg.Opts.GetString("saltenv"))
		request.PillarEnv = cmp.Or(request.PillarEnv, cfg.Opts.GetString("pillarenv"))
		return compiler.Compile(ctx, cfg.ID, host.Grains.Current(), request)
	})
	return host, nil
}

// newPillarCompiler opens the trees and the custom code. Its base is a host without grains and pillar.
func newPillarCompiler(cfg *config.Config, p ServerParts) (*PillarCompiler, error) {
	git, err := gitfs.New(cfg, p.Ledger, p.Log)
	if err != nil {
		return nil, err
	}
	files, err := roots.States(cfg.Opts)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cfg.Where("file_roots"), err)
	}
	pillars, err := roots.Pillars(cfg.Opts)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cfg.Where("pillar_roots"), err)
	}
	bridge, err := python.New(cfg, p.Runners, p.Log)
	if err != nil {
		return nil, err
	}
	states, functions := git.States(files), bridge.Modules(p.BuiltIns)
	if p.ServerOnly != nil {
		functions = module.Overlay{Over: p.ServerOnly, Under: functions}
	}
	base := module.Host{
		ID:        cfg.ID,
		Opts:      cfg.Opts.Clone(),
		ConfigDir: cfg.Dir,
		DataDir:   cfg.DataDir(),
		CacheDir:  cfg.CacheDir(),
		Functions: restrict.Functions{Under: functions},
		Custom:    bridge,
		Files:     func() tree.Source { return states },
		Tops:      tops.Assigned,
		Server:    p.Link,
		Secrets:   cfg.Secrets,
		Log:       p.Log,
	}
	return &PillarCompiler{base: base, pillars: pillars, git: git, onServer: cfg.Role == config.Server}, nil
}

// ownHost returns this machine's host, with its grains but no pillar yet.
func (c *PillarCompiler) ownHost(cfg *config.Config, program string) (_ *module.Host, err error) {
	host := c.base
	if cfg.Role == config.Server {
		// Agents' pillars are rendered with the base's settings.
		host.Opts = host.Opts.Clone()
	}
	if !host.Opts.Has("__cli") {
		// Formulas read this to learn whether config.get can merge, which under salt-ssh it cannot.
		host.Opts.Set("__cli", program)
	}
	host.Grains, err = grains.New(grains.Options{
		ID: cfg.ID, Opts: cfg.Opts, ReloadOpts: reloader(cfg),
		ConfigDir: cfg.Dir, DataDir: host.DataDir, CacheDir: host.CacheDir, Log: host.Log,
		Custom: customGrains(host),
	})
	return &host, err
}

// customGrains runs users' grain modules on a host that has only the gathered grains: the pillar depends on the result.
func customGrains(base module.Host) func(context.Context, *value.Dict) []*value.Dict {
	return func(ctx context.Context, gathered *value.Dict) []*value.Dict {
		ctx, end := context.WithCancel(ctx)
		defer end()
		host := base
		host.Grains, host.Pillar, host.Server = fixedGrains{gathered}, unfinishedPillar{}, nil
		return host.Custom.(*python.Bridge).Grains(module.NewCall(ctx, &host, module.Job{}))
	}
}

// reloader lets a refresh of the grains see an edit to the grains setting, as Salt's does.
func reloader(cfg *config.Config) func() (*value.Dict, error) {
	if len(cfg.Files) == 0 {
		return nil
	}
	return func() (*value.Dict, error) {
		latest, err := config.Load(cfg.Role, cfg.Dir)
		if err != nil {
			return nil, err
		}
		opts := cfg.Opts.Clone()
		opts.Set("grains", latest.Opts.Get("grains"))
		return opts, nil
	}
}
