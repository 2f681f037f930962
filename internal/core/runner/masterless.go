package runner

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"

	"github.com/brine-sh/brine/internal/builtin"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// needNoServer are the built-in runners that use neither the database nor agents.
var needNoServer = []string{
	"config.get", "fileserver.envs", "fileserver.*_list", "http.query", "salt.cmd", "saltutil.sync_*", "test.*",
}

// readReports are those that have nothing to show where no agent has ever reported.
var readReports = []string{"cache.grains", "cache.mine", "mine.get"}

var errNoServer = errors.New("it needs a server, and this host runs without one")

// ForAgent returns the functions of an agent's host. One with its own files gets saltutil.runner too, which runs a
// runner in this process, under the file master beside the agent's settings.
func ForAgent(cfg *config.Config, log *slog.Logger) module.Resolver {
	if cfg.Opts.GetString("file_client") != "local" {
		return builtin.Functions()
	}
	m := &masterless{}
	functions := module.NewRegistry(TemplateFunctions(m))
	m.open = sync.OnceValue(func() error { return m.assemble(cfg, functions, log) })
	return module.Overlay{Over: functions, Under: builtin.Functions()}
}

// masterless is a Service with no database and no agents. It is assembled when a runner is first called.
type masterless struct {
	*Service
	open func() error
}

func (m *masterless) assemble(agent *config.Config, functions *module.Registry, log *slog.Logger) error {
	cfg, err := config.Load(config.Server, agent.Dir)
	if err != nil {
		return err
	}
	if err := cfg.Refusal(); err != nil {
		return err
	}
	cfg.Secrets = agent.Secrets
	own, err := host.ForServer(cfg, host.ServerParts{
		BuiltIns: builtin.Functions(), ServerOnly: functions, Runners: m, Log: log,
	})
	if err != nil {
		return err
	}
	m.Service = &Service{Parts: Parts{Host: own.Host, Pillars: own.Pillars, Python: own.Python}}
	_, err = os.Stat(cfg.SocketPath())
	serverIsHere := !errors.Is(err, os.ErrNotExist)
	m.resolvers = map[string]module.Resolver{
		wire.KindModule: own.Host.Functions,
		wire.KindRunner: own.Python.Runners(withoutServer(m.runners(), serverIsHere)),
		wire.KindWheel:  withoutServer(m.wheel(), serverIsHere),
	}
	return nil
}

// withoutServer makes the functions that need a server say so. Beside a running server no report is known to be absent.
func withoutServer(all *module.Registry, serverIsHere bool) *module.Registry {
	var functions []*module.Function
	for _, function := range all.All() {
		kept := *function
		if !slices.ContainsFunc(needNoServer, func(pattern string) bool { return glob.Match(pattern, kept.Name) }) {
			kept.Run = func(*module.Call, []any, *value.Dict) (any, error) {
				if serverIsHere {
					return nil, fmt.Errorf("%s cannot reach this machine's server from here: use salt-run", kept.Name)
				} else if slices.Contains(readReports, kept.Name) {
					return value.NewDict(), nil
				}
				return nil, fmt.Errorf("%s cannot run: %w", kept.Name, errNoServer)
			}
		}
		functions = append(functions, &kept)
	}
	return module.NewRegistryOf(all.Kind(), functions)
}

// Invoke implements Invoker. It refuses a server's job, whose user may have no right to run commands on this host.
func (m *masterless) Invoke(from *module.Call, kind, name string, args []any, kwargs *value.Dict) (any, error) {
	if from.Host.Server != nil {
		return nil, errors.New("an agent that has a server calls runners with publish.runner")
	}
	if err := m.open(); err != nil {
		return nil, fmt.Errorf("the settings for runners: %w", err)
	}
	return m.Service.Invoke(from, kind, name, args, kwargs)
}

// Publish implements python.Server.
func (*masterless) Publish(*module.Call, *value.Dict) (any, error) {
	return nil, fmt.Errorf("no job can be started: %w", errNoServer)
}

// Collect implements python.Server.
func (*masterless) Collect(*module.Call, string) (any, error) {
	return nil, fmt.Errorf("no job can be awaited: %w", errNoServer)
}
