package fleet

import (
	"errors"
	"slices"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/pyre"
)

// mineRules is the setting mine_get: which agents may read which functions from the mine. It has peer's form.
type mineRules struct {
	isSet bool
	rules peerRules
}

func readMineRules(cfg *config.Config) (mineRules, error) {
	given, err := config.Read[struct {
		_ struct{} `topic:"mine" by:"server"`

		Rules peerRules `arg:"mine_get" unset:"all may read all" help:"For each regular expression of agents' ids, the mine functions that they may read. As in Salt, these patterns match from the start of a name."`
	}](cfg)
	if slices.ContainsFunc(given.Rules, func(rule peerRule) bool { return rule.targets != nil }) {
		err = errors.New(cfg.Where("mine_get") + ": 'mine_get' takes lists of functions, and no targets")
	}
	return mineRules{cfg.IsSet("mine_get"), given.Rules}, err
}

// allow matches from the start of each name, as Salt does: its manual writes web* for the ids that begin with web.
func (m mineRules) allow(reader, function string) bool {
	begins := func(pattern *pyre.Regexp, name string) bool {
		match, err := pattern.Match(name)
		return err == nil && match != nil
	}
	return !m.isSet || slices.ContainsFunc(m.rules, func(rule peerRule) bool {
		return begins(rule.caller, reader) && begins(rule.function, function)
	})
}
