package pkg

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/state"
	"github.com/brine-sh/brine/internal/value"
)

type upgradeArgs struct {
	Refresh *bool    `arg:"refresh" help:"Refresh the repositories' lists first. The function does so by default, and the state does not."`
	Pkgs    []string `arg:"pkgs,keyword" help:"Only these packages."`
	options
	_ struct{} `unknown:"warn" unsupported:"downloadonly,download_only,minimal,security" ignored:"normalize,saltenv"`
}

func (a upgradeArgs) pending(sys *system) (map[string]string, error) {
	// Upgrading by name may add dependencies, as a dist-upgrade does.
	a.DistUpgrade = a.DistUpgrade || len(a.Pkgs) > 0
	versions, err := sys.upgrades(sys.call.Context, a.options)
	maps.DeleteFunc(versions, func(name, _ string) bool { return len(a.Pkgs) > 0 && !slices.Contains(a.Pkgs, name) })
	return versions, err
}

func (a upgradeArgs) run(sys *system, pending map[string]string) (*value.Dict, error) {
	var names []string
	if len(a.Pkgs) > 0 {
		names = sortedKeys(pending)
	}
	return sys.tracking(func(inventory) error { return sys.upgrade(sys.call.Context, names, a.options) })
}

func (a upgradeArgs) refreshed(sys *system, byDefault bool) (map[string]string, error) {
	if err := sys.freshen(cmp.Or(a.Refresh, &byDefault), a.options); err != nil {
		return nil, err
	}
	return a.pending(sys)
}

func upgradeFunction(sys *system, args upgradeArgs) (any, error) {
	pending, err := args.refreshed(sys, true)
	if err != nil || len(pending) == 0 {
		return value.NewDict(), err
	}
	return args.run(sys, pending)
}

func listUpgrades(sys *system, args struct {
	Refresh bool     `arg:"refresh" default:"true" help:"Refresh the repositories' lists first."`
	Dist    bool     `arg:"dist_upgrade" default:"true" help:"apt: count upgrades that add or remove packages."`
	Release string   `arg:"fromrepo,keyword" help:"Use this release (apt), or only these repositories (dnf)."`
	_       struct{} `unknown:"warn"`
}) (any, error) {
	return upgradeArgs{options: options{DistUpgrade: args.Dist, FromRepo: args.Release}}.refreshed(sys, args.Refresh)
}

func uptodate(sys *system, args struct {
	Name string `arg:"name" help:"Unused."`
	upgradeArgs
}) (state.Plan, error) {
	pending, err := args.refreshed(sys, false)
	if err != nil || len(pending) == 0 {
		return state.Plan{Comment: "System is already up-to-date"}, err
	}
	have, err := sys.inventory()
	predicted := value.NewDict()
	for _, name := range sortedKeys(pending) {
		predicted.Set(name, change(have.version(name), pending[name]))
	}
	return state.Plan{Comment: "System update will be performed", Changes: predicted, Apply: func() (state.Outcome, error) {
		changes, err := args.run(sys, pending)
		missed := slices.DeleteFunc(sortedKeys(pending), func(name string) bool { return changes.Has(name) })
		if err == nil && len(missed) > 0 {
			err = fmt.Errorf("the following package(s) failed to update: %s", strings.Join(missed, ", "))
		}
		return state.Outcome{Comment: "Upgrade ran successfully", Changes: changes}, err
	}}, err
}
