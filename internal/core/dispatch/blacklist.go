package dispatch

import (
	"fmt"
	"slices"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

const blacklistSetting = "publisher_acl_blacklist"

// Blacklist is the setting publisher_acl_blacklist. It binds every job for agents, whoever asks: as in Salt, a runner
// or an orchestration is no way round it.
type Blacklist struct {
	_ struct{} `under:"publisher_acl_blacklist"`

	Users     []string `arg:"users" help:"Globs or regular expressions of the users whose jobs are refused, by the name that history shows."`
	Functions []string `arg:"modules" help:"Globs or regular expressions of the functions that are refused."`
}

// ReadBlacklist refuses a misspelt key, which would forbid nothing.
func ReadBlacklist(cfg *config.Config) (Blacklist, error) {
	given, err := config.Read[struct {
		_ struct{} `topic:"access" by:"server"`

		Section *value.Dict `arg:"publisher_acl_blacklist" help:"Jobs for agents that nobody may start. It binds root, logins, tokens, peers, reactors and orchestrations. It does not look inside a job, so a state can still run a command."`
	}](cfg)
	if err != nil {
		return Blacklist{}, err
	}
	list, _, err := decl.Bind[Blacklist](nil, given.Section)
	if err != nil {
		err = fmt.Errorf("%s: %s: %w", cfg.Where(blacklistSetting), blacklistSetting, err)
	}
	return list, err
}

func (b Blacklist) check(user, function string) error {
	switch {
	case anyMatches(b.Users, user):
		return fmt.Errorf("%w: %s names the user %s", ErrForbidden, blacklistSetting, user)
	case anyMatches(b.Functions, function):
		return fmt.Errorf("%w: %s names the function %s", ErrForbidden, blacklistSetting, function)
	case function == wire.PlanFunction:
		// A plan's templates can read whatever a state can.
		return b.check(user, "state.apply")
	}
	return nil
}

// anyMatches tries each pattern as a glob and as a regular expression. A match that cannot be finished forbids.
func anyMatches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		compiled, err := pyre.Compile(pattern, 0)
		if matched := glob.Match(pattern, name); matched || err != nil {
			return matched
		}
		match, err := compiled.FullMatch(name)
		return err != nil || match != nil
	})
}
