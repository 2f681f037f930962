package pkg

import (
	"slices"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

func doc(name, summary, example string) decl.Doc {
	return decl.Doc{Name: name, Summary: summary, Example: example}
}

// Functions returns the pkg and debconf functions.
func Functions() []*module.Function {
	const dnfUpgradeOrder = "name,pkgs,refresh,skip_verify,normalize,minimal,obsoletes"
	return slices.Concat(repoFunctions(), keyFunctions(), debconfFunctions(), detailFunctions(), groupFunctions(),
		patchFunctions(), []*module.Function{
			module.Declare(
				doc("pkg.version",
					"Return a package's installed version, or empty text. For several names or a glob, return a mapping.",
					""), function(version)),
			module.Declare(
				doc("pkg.version_cmp", "Return -1, 0 or 1 as one version is older than another, the same or newer.",
					"{pkg1: '1.9', pkg2: '1.10'}"), compareVersions),
			module.Declare(doc("pkg.list_pkgs", "Return the installed packages and their versions.", ""),
				function(listPackages)),
			module.Declare(
				doc("pkg.latest_version",
					"Return the version that a package would be installed at or upgraded to, or empty text. "+
						"For several, return a mapping.",
					""), function(newestVersion)).Alias("pkg.available_version"),
			module.Declare(doc("pkg.upgrade_available", "Tell whether the repositories have a newer version of a package.",
				"{name: nginx}"), function(upgradeAvailable)),
			module.Declare(doc("pkg.list_upgrades", "Return the packages that can be upgraded, and their new versions.",
				""), function(listUpgrades)),
			module.Declare(doc("pkg.install", "Install or upgrade packages, and return the versions that changed.",
				"{name: nginx}"), function(installFunction)).
				Order("name,refresh,fromrepo,skip_verify,debconf,pkgs,sources,reinstall,downloadonly,ignore_epoch").
				OrderOnRedHat("name,refresh,skip_verify,pkgs,sources,downloadonly,reinstall,normalize,update_holds",
					"saltenv,ignore_epoch"),
			module.Declare(doc("pkg.remove", "Remove packages, and return the versions that changed.", "{name: nginx}"),
				function(remove.function)).
				Order("name,pkgs"),
			module.Declare(doc("pkg.purge", "Remove packages with their configuration files.", "{name: nginx}"),
				function(purge.function)).
				Order("name,pkgs"),
			module.Declare(doc("pkg.upgrade", "Upgrade all packages, and return the versions that changed. Unlike "+
				"Salt's, it keeps to name and pkgs on apt too.",
				"{dist_upgrade: true}"), function(upgradeFunction)).
				Order("refresh,dist_upgrade").OrderOnRedHat(dnfUpgradeOrder, "diff_attr"),
			module.Declare(doc("pkg.hold", "Keep packages at their versions.", "{name: nginx}"),
				function(holdFunction(true))).
				Order("name,pkgs,sources,normalize"),
			module.Declare(doc("pkg.unhold", "Release held packages.", "{name: nginx}"), function(holdFunction(false))).
				Order("name,pkgs,sources"),
			module.Declare(doc("pkg.list_holds", "List the held packages.", ""), function(listHolds)),
			module.Declare(doc("pkg.refresh_db", refreshSummary, ""), function(refreshLists)).
				Order("cache_valid_time,failhard").Alias("pkg.clean_metadata"),
			module.Declare(doc("pkg.update", "Upgrade as pkg.upgrade does, but on dnf keep obsolete packages by default.",
				""), function(updateFunction)).
				Order(dnfUpgradeOrder),
			module.Declare(doc("pkg.autoremove", "Remove the dependencies that nothing needs any more, on apt.",
				"{list_only: true}"), function(autoremove)),
			module.Declare(doc("pkg.get_selections", "Return the packages that dpkg has in each state of selection.",
				"{state: hold}"), function(getSelections)),
			module.Declare(doc("pkg.set_selections", "Set dpkg's selections, and return those that changed.",
				"{selection: {hold: [nginx]}}"), function(setSelections)),
			module.Declare(doc("pkg.list_downloaded",
				"Describe the package files in the manager's cache, by name and version.", ""), function(listDownloaded)),
			module.Declare(doc("pkg.verify", "Return the files of some packages, or of all, that rpm finds altered.",
				"{ignore_types: [config]}"), function(verifyFunction)),
		})
}

// States returns the pkg, pkgrepo and debconf states.
func States() []*state.Function {
	return slices.Concat(repoStates(), debconfStates(), patchStates(), []*state.Function{
		state.Declare(doc("pkg.installed", "Install packages that are missing, or not at the version named. A held "+
			"package that must change fails the state, unless it has update_holds. Unlike Salt's, it succeeds with "+
			"downloadonly once the packages are in the cache. A purge selection is left as it is. Arguments that "+
			"only zypper uses, such as resolve_capabilities, are passed over.",
			"{pkgs: [git, {nginx: '1.22*'}]}"), state.Patient(planner(installed))).WithBeacon(statusBeacon),
		state.Declare(doc("pkg.downloaded", "Put packages in the manager's cache, ready to be installed. It fails "+
			"for a file: repository, whose packages neither apt nor dnf caches.",
			"{name: nginx}"), planner(downloaded)),
		state.Declare(doc("pkg.group_installed", "Install the mandatory and default packages of a dnf group. A "+
			"member that no repository has is a warning, where Salt fails.",
			"{name: Development Tools, skip: [git]}"), planner(groupInstalled)),
		state.Declare(doc("pkg.latest", "Install packages, and keep them at the newest version. It refreshes the "+
			"lists in a dry run too.", "{name: nginx}"),
			planner(latest)),
		state.Declare(doc("pkg.removed", "Remove packages. A name may be a glob. A half-installed package is removed "+
			"too.", "{name: telnet}"),
			planner(remove.plan)).WithBeacon(statusBeacon),
		state.Declare(doc("pkg.purged", "Remove packages with their configuration files. A name may be a glob.",
			"{name: telnet}"), planner(purge.plan)),
		state.Declare(doc("pkg.uptodate", "Upgrade every package that has a newer version. On apt it fails for an "+
			"option of dnf's that would leave upgrades out.", "{refresh: true}"),
			planner(uptodate)),
		state.Declare(doc("pkg.held", "Keep packages at their installed versions. It fails if version is not the "+
			"installed one.", "{name: nginx}"),
			state.Patient(planner(heldState))),
		state.Declare(doc("pkg.unheld", "Release held packages.", "{name: nginx}"), planner(unheldState)),
	})
}
