package pkg

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

type upgradeArgs struct {
	Pkgs []string `arg:"pkgs,keyword" help:"Only these packages, or globs."`
	options
	reportForm
	DownloadOnly bool        `arg:"downloadonly,keyword" alias:"download_only" help:"Put the new versions in the manager's cache, and install nothing."`
	Minimal      bool        `arg:"minimal,keyword" help:"dnf: go only as far as the versions that advisories name."`
	Obsoletes    *bool       `arg:"obsoletes,keyword" help:"dnf: whether to replace obsolete packages."`
	Flags        *value.Dict `arg:"flags,extra" help:"dnf: any other of its options, such as security: true or exclude: 'kernel*'."`
	_            struct{}    `unsupported:"root" ignored:"normalize,saltenv,resolve_capabilities,allow_vendor_change,novendorchange"`
}

// narrowingFlags are dnf's options that leave upgrades out. To ignore one would upgrade more than was asked.
const narrowingFlags = "security bugfix enhancement newpackage advisory advisories cve cves bz bzs sec-severity exclude"

func cannotNarrow(name string) error {
	return fmt.Errorf("this package manager has no '%s', and would take every upgrade; name the packages in 'pkgs'", name)
}

// fillOptions moves what the manager needs into the options.
func (a *upgradeArgs) fillOptions(sys *system) error {
	a.downloadOnly, a.minimal, a.keepObsolete = a.DownloadOnly, a.Minimal, a.Obsoletes != nil && !*a.Obsoletes
	_, isApt := sys.manager.(apt)
	if isApt && a.Minimal {
		return cannotNarrow("minimal")
	}
	for key, setting := range a.Flags.All() {
		switch name := value.Str(key); {
		case strings.HasPrefix(name, "__") || setting == nil || setting == false:
		case slices.Contains(strings.Fields(narrowingFlags), strings.ReplaceAll(name, "_", "-")) &&
			(isApt || strings.Contains(name, "_")):
			return cannotNarrow(name)
		case isApt || strings.Contains(name, "_"):
			// None of dnf's options has an underscore.
			sys.warn(fmt.Sprintf("'%s' has no meaning for this package manager, and is ignored", name))
		case checkName(name, false) != nil:
			return fmt.Errorf("%s is not an option of dnf", value.Repr(name))
		case setting == true:
			a.flags = append(a.flags, "--"+name)
		default:
			for _, text := range value.Strings(setting) {
				a.flags = append(a.flags, "--"+name+"="+text)
			}
		}
	}
	return nil
}

// pending returns the upgrades that there are to make.
func (a *upgradeArgs) pending(sys *system, refresh bool) (map[string]string, error) {
	if err := a.fillOptions(sys); err != nil {
		return nil, err
	}
	if err := sys.freshen(&refresh, a.options); err != nil {
		return nil, err
	}
	// Upgrading by name may add dependencies, as a dist-upgrade does.
	a.DistUpgrade = a.DistUpgrade || len(a.Pkgs) > 0
	replaced, err := a.obsolete(sys)
	if err != nil {
		return nil, err
	}
	versions, err := sys.upgrades(sys.call.Context, a.options)
	if err != nil {
		return nil, err
	}
	for _, name := range replaced {
		versions[name] = ""
	}
	maps.DeleteFunc(versions, func(name, _ string) bool {
		return len(a.Pkgs) > 0 && !slices.ContainsFunc(splitNames(a.Pkgs...), func(pattern string) bool {
			return glob.Match(sys.normal(pattern), name)
		})
	})
	sys.want(fmt.Sprint(versions))
	if a.DownloadOnly && len(versions) > 0 {
		have := sys.downloads(sortedKeys(versions))
		maps.DeleteFunc(versions, func(name, version string) bool { return have.GetDict(name).Has(version) })
	}
	return versions, nil
}

func (a upgradeArgs) run(sys *system, pending map[string]string) (*value.Dict, error) {
	var names []string
	if len(a.Pkgs) > 0 {
		names = sortedKeys(pending)
	}
	upgrade := func() error { return sys.upgrade(sys.call.Context, names, a.options) }
	if a.DownloadOnly {
		return sys.trackingDownloads(upgrade)
	}
	return a.tracking(sys, func(inventory) error { return upgrade() })
}

type upgradeCall struct {
	Refresh bool   `arg:"refresh,nullable" default:"true" help:"Refresh the repositories' lists first."`
	Name    string `arg:"name,keyword" help:"Only this package. Commas divide several."`
	upgradeArgs
}

func upgradeFunction(sys *system, args upgradeCall) (any, error) {
	if len(args.Pkgs) == 0 {
		args.Pkgs = splitNames(args.Name)
	}
	args.everything = len(args.Pkgs) == 0
	pending, err := args.pending(sys, args.Refresh)
	if err != nil || len(pending) == 0 {
		return value.NewDict(), err
	}
	return args.run(sys, pending)
}

func updateFunction(sys *system, args upgradeCall) (any, error) {
	args.Obsoletes = cmp.Or(args.Obsoletes, new(false))
	return upgradeFunction(sys, args)
}

func listUpgrades(sys *system, args struct {
	Refresh bool `arg:"refresh" default:"true" help:"Refresh the repositories' lists first."`
	Dist    bool `arg:"dist_upgrade" default:"true" help:"apt: count upgrades that add or remove packages."`
	repoOptions
	_ struct{} `unknown:"warn" unsupported:"root"`
}) (any, error) {
	all := upgradeArgs{options: options{DistUpgrade: args.Dist, repoOptions: args.repoOptions}}
	return all.pending(sys, args.Refresh)
}

func uptodate(sys *system, args struct {
	Name    string `arg:"name" help:"Unused."`
	Refresh bool   `arg:"refresh" help:"Refresh the repositories' lists first."`
	upgradeArgs
}) (state.Plan, error) {
	args.everything = len(args.Pkgs) == 0
	pending, err := args.pending(sys, args.Refresh)
	if err != nil || len(pending) == 0 {
		return state.Plan{Comment: "System is already up-to-date"}, err
	}
	return args.plan(sys, pending, "System update will be performed", "Upgrade ran successfully")
}

func (a upgradeArgs) plan(sys *system, pending map[string]string, will, done string) (state.Plan, error) {
	have, err := sys.inventory()
	predicted := value.NewDict()
	for _, name := range sortedKeys(pending) {
		predicted.Set(name, change(have.version(name), pending[name]))
	}
	if a.DownloadOnly {
		names := strings.Join(sortedKeys(pending), ", ")
		will, done, predicted = wouldDownload+names, didDownload+names, nil
	}
	return state.Plan{Comment: will, Changes: predicted, Apply: func() (state.Outcome, error) {
		changes, err := a.run(sys, pending)
		missed := slices.DeleteFunc(sortedKeys(pending), func(name string) bool {
			return a.DownloadOnly || changes.Has(name)
		})
		if err == nil && len(missed) > 0 {
			err = fmt.Errorf("the following package(s) failed to update: %s", strings.Join(missed, ", "))
		}
		return state.Outcome{Comment: done, Changes: changes}, err
	}}, err
}
