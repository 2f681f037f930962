package check

import (
	"errors"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/timetable"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/source/extpillar"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/webhooks"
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
		// Secrets are seldom at hand where a check runs.
		_, err := webhooks.ReadSettings(cfg, slog.New(slog.DiscardHandler))
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			report.fault(main, err.Error())
		}
	}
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
			if name := value.Str(key); extpillar.Sources(nil)[name] == nil && !s.isCustom("_pillar", name) {
				report(s.inConfig(cfg, "ext_pillar", name),
					"brine has no ext_pillar %s, so no agent's pillar would compile", name)
			}
		}
	}
}
