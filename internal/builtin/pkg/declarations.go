package pkg

import (
	"slices"

	"github.com/brine-sh/brine/internal/decl"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/state"
)

func doc(name, summary, example string) decl.Doc {
	return decl.Doc{Name: name, Summary: summary, Example: example}
}

// Functions returns the pkg and debconf functions.
func Functions() []*module.Function {
	return slices.Concat(repoFunctions(), debconfFunctions(), []*module.Function{
		module.Declare(doc("pkg.version", "Return a package's installed version, or empty text. For several names or a glob, return a mapping.", ""), function(version)),
		module.Declare(doc("pkg.version_cmp", "Return -1, 0 or 1 as one version is older than another, the same or newer.", "{pkg1: '1.9', pkg2: '1.10'}"), compareVersions),
		module.Declare(doc("pkg.list_pkgs", "Return the installed packages and their versions.", ""), function(listPackages)),
		module.Declare(doc("pkg.latest_version", "Return the version that a package would be installed at or upgraded to, or empty text. For several, return a mapping.", ""), function(newestVersion)).Alias("pkg.available_version"),
		module.Declare(doc("pkg.upgrade_available", "Tell whether the repositories have a newer version of a package.", ""), function(upgradeAvailable)),
		module.Declare(doc("pkg.list_upgrades", "Return the packages that can be upgraded, and their new versions.", ""), function(listUpgrades)),
		module.Declare(doc("pkg.install", "Install or upgrade packages, and return the versions that changed.", "{name: nginx}"), function(installFunction)),
		module.Declare(doc("pkg.remove", "Remove packages, and return the versions that changed.", "{name: nginx}"), function(remove.function)),
		module.Declare(doc("pkg.purge", "Remove packages with their configuration files.", "{name: nginx}"), function(purge.function)),
		module.Declare(doc("pkg.upgrade", "Upgrade all packages, and return the versions that changed.", "{dist_upgrade: true}"), function(upgradeFunction)),
		module.Declare(doc("pkg.hold", "Keep packages at their versions.", "{name: nginx}"), function(holdFunction(true))),
		module.Declare(doc("pkg.unhold", "Release held packages.", "{name: nginx}"), function(holdFunction(false))),
		module.Declare(doc("pkg.list_holds", "Return the names of the held packages.", ""), function(func(sys *system, _ module.NoArgs) (any, error) {
			return sys.held(sys.call.Context)
		})),
		module.Declare(doc("pkg.refresh_db", "Refresh the repositories' lists of packages, and return True.", ""), function(func(sys *system, args struct {
			options
			_ struct{} `unknown:"warn"`
		}) (any, error) {
			return true, sys.freshen(new(true), args.options)
		})),
	})
}

// States returns the pkg, pkgrepo and debconf states.
func States() []*state.Function {
	return slices.Concat(repoStates(), debconfStates(), []*state.Function{
		state.Declare(doc("pkg.installed", "Install packages that are missing, or not at the version named.", "{pkgs: [git, {nginx: '1.22*'}]}"), planner(installed)),
		state.Declare(doc("pkg.latest", "Install packages, and keep them at the newest version.", "{name: nginx}"), planner(latest)),
		state.Declare(doc("pkg.removed", "Remove packages. A name may be a glob.", "{name: telnet}"), planner(remove.plan)),
		state.Declare(doc("pkg.purged", "Remove packages with their configuration files. A name may be a glob.", "{name: telnet}"), planner(purge.plan)),
		state.Declare(doc("pkg.uptodate", "Upgrade every package that has a newer version.", "{refresh: true}"), planner(uptodate)),
		state.Declare(doc("pkg.held", "Keep packages at their installed versions.", "{name: nginx}"), planner(heldState)),
		state.Declare(doc("pkg.unheld", "Release held packages.", "{name: nginx}"), planner(unheldState)),
	})
}
