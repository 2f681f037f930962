package pkg

import (
	"cmp"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

type listForm struct {
	AsList bool `arg:"versions_as_list" help:"Give each package's versions as a list, not joined by commas."`
}

func (f listForm) of(have inventory, name string) any {
	if f.AsList {
		return have.versions[name]
	}
	return have.version(name)
}

func listPackages(sys *system, args struct {
	listForm
	Removed bool     `arg:"removed" help:"List the removed packages whose configuration is left instead."`
	ToPurge bool     `arg:"purge_desired" help:"apt: list the packages that are selected to be purged instead."`
	Attr    []string `arg:"attr,keyword" help:"dnf: describe each version by all, or some of epoch, release, install_date and install_date_time_t."`
	_       struct{} `unknown:"warn" unsupported:"root" ignored:"use_context"`
}) (any, error) {
	if m, isDnf := sys.manager.(dnf); isDnf && len(args.Attr) > 0 && !args.Removed && !args.ToPurge {
		return m.attributes(sys.call.Context, args.Attr)
	}
	have, err := sys.inventory()
	if args.ToPurge && err == nil {
		have.versions, err = selectedForPurge(sys, have)
	}
	if args.Removed {
		have.versions = map[string][]string{}
		for name, left := range have.leftovers {
			if left.configOnly {
				have.versions[name] = []string{left.version}
			}
		}
	}
	listed := value.NewDict()
	for _, name := range sortedKeys(have.versions) {
		listed.Set(name, value.From(args.of(have, name)))
	}
	return listed, err
}

func version(sys *system, args struct {
	Names  []any    `arg:"names,rest" help:"Packages, or globs."`
	AsList bool     `arg:"versions_as_list,keyword" help:"Give each package's versions as a list, not joined by commas."`
	_      struct{} `unknown:"warn" unsupported:"root"`
}) (any, error) {
	have, err := sys.inventory()
	names, found, form := value.Strings(value.Tuple(args.Names)), map[string]any{}, listForm{args.AsList}
	if len(names) == 1 && !glob.IsPattern(names[0]) {
		return form.of(have, sys.normal(names[0])), err
	}
	for _, pattern := range names {
		if !glob.IsPattern(pattern) {
			found[pattern] = form.of(have, sys.normal(pattern))
		}
		for name := range have.versions {
			if glob.Match(pattern, name) {
				found[name] = form.of(have, name)
			}
		}
	}
	return found, err
}

type newerArgs struct {
	Names     []any `arg:"names,rest" help:"Packages."`
	Refresh   bool  `arg:"refresh,keyword" default:"true" help:"Refresh the repositories' lists first."`
	Installed bool  `arg:"show_installed,keyword" help:"Return the repositories' version even if it is installed."`
	options
	_ struct{} `unknown:"warn" unsupported:"root"`
}

func newestVersion(sys *system, args newerArgs) (any, error) {
	targets, err := selection{Pkgs: value.Tuple(args.Names)}.targets(sys, false)
	if err != nil || len(targets) == 0 {
		return "", err
	}
	if err := sys.freshen(&args.Refresh, args.options); err != nil {
		return nil, err
	}
	versions, err := sys.newer(namesOf(targets), args.options)
	if args.Installed && err == nil {
		var offers map[string]offer
		offers, err = sys.available(sys.call.Context, namesOf(targets), args.options)
		for name := range versions {
			versions[name] = offers[name].candidate
		}
	}
	if len(targets) == 1 {
		return versions[targets[0].name], err
	}
	return versions, err
}

func upgradeAvailable(sys *system, args struct {
	Name    string `arg:"name,required" help:"The package."`
	Refresh bool   `arg:"refresh,keyword" default:"true" help:"Refresh the repositories' lists first."`
	options
	_ struct{} `unknown:"warn" unsupported:"root"`
}) (any, error) {
	newest, err := newestVersion(sys, newerArgs{Names: []any{args.Name}, Refresh: args.Refresh, options: args.options})
	return newest != "", err
}

func compareVersions(call *module.Call, args struct {
	First       string   `arg:"pkg1,required" alias:"ver1" help:"A version."`
	Second      string   `arg:"pkg2,required" alias:"ver2" help:"Another version."`
	IgnoreEpoch bool     `arg:"ignore_epoch" help:"Leave out what comes before a colon."`
	_           struct{} `unknown:"warn" unsupported:"root"`
}) (any, error) {
	first, second := args.First, args.Second
	if args.IgnoreEpoch {
		first, second = withoutEpoch(first), withoutEpoch(second)
	}
	switch family := call.Grains().GetString("os_family"); {
	case first == "" || second == "":
		// A package that is not installed has no version, which is older than any.
		return cmp.Compare(first, second), nil
	case family == "RedHat" || family == "Suse":
		return dnf{}.compare(first, second)
	}
	return apt{}.compare(first, second)
}
