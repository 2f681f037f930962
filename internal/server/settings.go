package server

import (
	"log/slog"
	"time"

	"github.com/brine-sh/brine/api"
	"github.com/brine-sh/brine/internal/builtin"
	"github.com/brine-sh/brine/internal/core/archive"
	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/core/autoscale"
	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/core/join"
	"github.com/brine-sh/brine/internal/core/notify"
	"github.com/brine-sh/brine/internal/core/reactor"
	"github.com/brine-sh/brine/internal/core/timetable"
	"github.com/brine-sh/brine/internal/core/transfer"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/host"
	"github.com/brine-sh/brine/jobs"
	"github.com/brine-sh/brine/store/postgres"
	"github.com/brine-sh/brine/webhooks"
)

// settings are those that more than one part needs.
type settings struct {
	builtInAgent string
	rules        reactor.Rules
	hooks        webhooks.Settings
	autoscale    *autoscale.Settings
	join         join.Settings
	notify       *notify.Settings
	keep         time.Duration
}

// CheckSettings returns each fault for which a server would not start, but for those of autoscale, whose settings
// need AWS. It writes nothing, and asks no other service.
func CheckSettings(cfg *config.Config) []error {
	_, faults := readSettings(cfg, slog.New(slog.DiscardHandler))
	return faults
}

// readSettings also tries the settings that parts read for themselves, so that a server names all its faults before
// it opens the database, and `brine check` finds the same ones. A part that reads a setting needs a line here.
func readSettings(cfg *config.Config, log *slog.Logger) (s settings, faults []error) {
	note := func(_ any, err error) {
		if err != nil {
			faults = append(faults, err)
		}
	}
	var err error
	s.rules, _, err = reactor.ReadRules(cfg)
	note(s.rules, err)
	s.hooks, err = webhooks.ReadSettings(cfg, log)
	note(s.hooks, err)
	s.keep, err = jobs.ReadRetention(cfg)
	note(s.keep, err)
	s.join, err = join.ReadSettings(cfg)
	note(s.join, err)
	s.notify, err = notify.ReadSettings(cfg)
	note(s.notify, err)

	quiet := slog.New(slog.DiscardHandler)
	note(config.Read[listenSettings](cfg))
	note(config.Read[postgres.Settings](cfg))
	note(host.ForServer(cfg, host.ServerParts{BuiltIns: builtin.Functions(), Log: quiet}))
	note(fleet.New(cfg, nil, nil, nil, quiet))
	note(auth.Check(cfg))
	note(timetable.Read(cfg))
	note(jobs.ReadEngines(cfg))
	note(archive.Read(cfg))
	note(config.Read[transfer.Settings](cfg))
	note(nil, api.CheckSettings(cfg))
	return s, faults
}
