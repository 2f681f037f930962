package check

import (
	"log/slog"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/core/auth/acl"
	"github.com/brine-sh/brine/internal/core/reactor"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/webhooks"
)

// checkAccess finds rules of external_auth that allow less than their author may think.
func checkAccess(s *Subject, report reporter) {
	for _, cfg := range s.Configs {
		warnings, _ := auth.Check(cfg)
		for _, warning := range warnings {
			report.fault(s.inConfig(cfg, "external_auth", "external_auth"), warning)
		}
		var limited []string
		for _, section := range cfg.Opts.GetDict("external_auth").Values() {
			entries, _ := section.(*value.Dict)
			for key, written := range entries.All() {
				who := value.Str(key)
				if strings.HasPrefix(who, "^") {
					continue
				}
				rules, err := acl.Compile(written, target.Nodegroups(cfg.Opts))
				if err != nil {
					continue // It stops the start, which checkSettings reports.
				}
				for _, fault := range rules.Unusable(s.signatureOf) {
					report(s.inConfig(cfg, "external_auth", who), "%s: %s", who, fault)
				}
				if !rules.AllowsAll(wire.KindModule) {
					limited = append(limited, who)
				}
			}
		}
		// Once any entry speaks of hooks, the others are taken to be meant as they are.
		decided := strings.Contains(value.Repr(cfg.Opts.Get("external_auth")), "'@hook'")
		if len(limited) > 0 && !decided && s.reactsToUsersHooks(cfg) {
			report(s.inConfig(cfg, "external_auth", "external_auth"), "reactors wait for hooks that %s may not post; "+
				"give those who post the rule '@hook', or anyone '@hook': [] if none does", strings.Join(limited, ", "))
		}
	}
}

func (s *Subject) reactsToUsersHooks(cfg *config.Config) bool {
	hooks, err := webhooks.ReadSettings(cfg, slog.New(slog.DiscardHandler))
	return err == nil && slices.ContainsFunc(s.Rules, func(rule reactor.Rule) bool {
		return hooks.NeedsToken(rule.Pattern)
	})
}

func (s *Subject) signatureOf(kind, name string) *decl.Signature {
	if s.Functions[kind] == nil {
		return nil
	}
	if function := s.Functions[kind].Lookup(name); function != nil && function.Signature != nil {
		return function.Signature()
	}
	return nil
}
