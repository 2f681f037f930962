package check

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/agent"
	"github.com/brine-sh/brine/internal/builtin"
	"github.com/brine-sh/brine/internal/core/archive"
	"github.com/brine-sh/brine/internal/core/timetable"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/engine"
	"github.com/brine-sh/brine/internal/host/source/extpillar"
	"github.com/brine-sh/brine/internal/host/source/tops"
	"github.com/brine-sh/brine/internal/server"
	"github.com/brine-sh/brine/internal/wire"
)

func checkSettings(s *Subject, report reporter) {
	for _, fault := range s.configFaults {
		report.fault(Place{s.ConfigDir, 1}, fault.Error())
	}
	for _, cfg := range s.Configs {
		main := Place{filepath.Join(cfg.Dir, string(cfg.Role)), 1}
		for _, warning := range slices.Concat(cfg.Refusals, cfg.Warnings) {
			report.fault(main, warning)
		}
		s.checkPorts(cfg, report)
		s.checkSchedule(cfg, main, report)
		s.checkPillarSources(cfg, report)
		s.checkExtensions(cfg, report)
		for _, fault := range startFaults(cfg) {
			// Secrets and certificates are seldom at hand where a check runs.
			if !errors.Is(fault, fs.ErrNotExist) && !errors.Is(fault, fs.ErrPermission) {
				report.fault(main, strings.ReplaceAll(fault.Error(), "\n", "; "))
			}
		}
	}
}

// startFaults asks the daemon's own code what would stop its start.
func startFaults(cfg *config.Config) []error {
	if cfg.Role == config.Server {
		return server.CheckSettings(cfg)
	}
	return agent.CheckSettings(cfg, builtin.Functions())
}

// checkPorts finds a port that the server could open as root, and cannot as its user.
func (s *Subject) checkPorts(cfg *config.Config, report reporter) {
	user := value.Str(cfg.Opts.Get("user"))
	if cfg.Role != config.Server || user == "root" {
		return
	}
	for _, given := range []any{cfg.Opts.Get("ret_port"), cfg.Opts.GetDict("rest_cherrypy").Get("port")} {
		if port, _ := given.(int); port > 0 && port < 1024 {
			report(s.inConfig(cfg, "user", user),
				"the user '%s' may not listen on port %d: choose one from 1024 up, or set 'user: root'", user, port)
		}
	}
}

func (s *Subject) checkSchedule(cfg *config.Config, main Place, report reporter) {
	entries, err := timetable.Read(cfg)
	if err != nil {
		report.fault(main, strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	kind := map[config.Role]string{config.Server: wire.KindRunner, config.Agent: wire.KindModule}[cfg.Role]
	for _, entry := range entries {
		s.requireFunction(&Call{
			Place: s.inConfig(cfg, "schedule", entry.Function), Kind: kind, Function: entry.Function,
		}, report)
	}
}

func (s *Subject) checkPillarSources(cfg *config.Config, report reporter) {
	for _, item := range value.Listify(cfg.Opts.Get("ext_pillar")) {
		sources, _ := item.(*value.Dict)
		for key := range sources.All() {
			name := value.Str(key)
			if extpillar.Sources(nil)[name] == nil && !s.isInPython("pillar", name+".ext_pillar") {
				report(s.inConfig(cfg, "ext_pillar", name),
					"brine has no ext_pillar %s, so no agent's pillar would compile%s", name, s.advice("pillar", name, nil))
			}
		}
	}
}

// checkExtensions finds the engines, returners and top sources that nothing provides.
func (s *Subject) checkExtensions(cfg *config.Config, report reporter) {
	require := func(setting, kind, name, function string) {
		if !s.isInPython(kind, name+"."+function) {
			report(s.inConfig(cfg, setting, name), "%s: there is no %s%s", setting, name, s.advice(kind, name, nil))
		}
	}
	// startFaults has the errors of these two.
	engines, _ := engine.Read(cfg)
	feeds, _ := archive.Read(cfg)
	for _, each := range engines {
		require("engines", "engines", each.Module, "start")
	}
	for _, feed := range feeds {
		if feed.Setting == "event_return" {
			require(feed.Setting, "returners", feed.Returner, "event_return")
		} else {
			require(feed.Setting, "returners", feed.Returner, "returner")
		}
	}
	for key := range cfg.Opts.GetDict("master_tops").All() {
		if name := value.Str(key); !tops.IsBuiltIn(name) {
			require("master_tops", "tops", name, "top")
		}
	}
}
