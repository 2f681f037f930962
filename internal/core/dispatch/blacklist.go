package dispatch

import (
	"fmt"
	"slices"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/value"
)

const blacklistSetting = "publisher_acl_blacklist"

// Blacklist is the setting publisher_acl_blacklist. It binds every job for agents, whoever asks: as in Salt, a runner
// or an orchestration is no way round it.
type Blacklist struct {
	Users     []string `arg:"users"`
	Functions []string `arg:"modules"`
}

// ReadBlacklist refuses a misspelt key, which would forbid nothing.
func ReadBlacklist(cfg *config.Config) (Blacklist, error) {
	given, err := config.Read[struct {
		Section *value.Dict `arg:"publisher_acl_blacklist"`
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
