package pip

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// States returns the pip and virtualenv states.
func States() []*state.Function {
	return []*state.Function{
		state.Declare(decl.Doc{
			Name: "pip.installed", Summary: "Install Python packages. Logins in URLs stay off the command line. " +
				"Salt's use_wheel, no_use_wheel, build, mirrors, process_dependency_links and " +
				"allow_* are not passed on, since pip has dropped them. A dry run is always pending with upgrade, " +
				"editable, or requirements that name paths or URLs.",
			Example: "{name: 'django >= 4.2, < 5', bin_env: /srv/app/venv}",
		}, state.Patient(planInstalled)),
		state.Declare(decl.Doc{
			Name: "pip.removed", Summary: "Uninstall a Python package.", Example: "{name: django, bin_env: /srv/app/venv}",
		}, state.Patient(planRemoved)),
		state.Declare(decl.Doc{
			Name: "pip.uptodate", Summary: "Upgrade every Python package that has a newer version. Unlike Salt's, it " +
				"fails if an index cannot be read, or if a package is still out of date afterwards.",
			Example: "{name: app, bin_env: /srv/app/venv}",
		}, state.Patient(planUptodate)),
		state.Declare(decl.Doc{
			Name: "virtualenv.managed", Summary: "Keep a Python virtual environment, and packages in it.",
			Example: "{name: /srv/app/venv, requirements: /srv/app/requirements.txt}",
		},
			state.Patient(planVirtualenv)).Alias("virtualenv.manage"),
	}
}

func planInstalled(step *state.Step, args struct {
	Name string `arg:"name,required" help:"The package, with any version specifiers. Unused with pkgs, requirements or editable."`
	installArgs
}) (state.Plan, error) {
	args.Saltenv = step.Env
	if args.Pkgs == nil && len(args.Requirements)+len(args.Editable) == 0 {
		args.Pkgs = []string{args.Name}
	}
	before, err := args.installed(step.Call)
	if err != nil {
		return state.Plan{}, err
	}
	packages, needed, err := args.pending(step.Call, before)
	if err != nil || !needed {
		return state.Plan{Comment: "All specified packages are already installed"}, err
	}
	comment := "pip would install " +
		secret.HideLogins(strings.Join(slices.Concat(args.Pkgs, []string(args.Requirements), args.Editable), ", "))
	return state.Plan{Comment: comment, Blind: args.isOnlyForced(step.Call), Apply: func() (state.Outcome, error) {
		out, installErr := args.install(step.Call, packages)
		after, err := args.installed(step.Call)
		outcome := state.Outcome{
			Changes: args.changes(packages, before, after, strings.Contains(out, "Successfully installed")),
		}
		if err = cmp.Or(installErr, err, args.verify(packages, after)); err != nil {
			return outcome, err
		}
		outcome.Comment = "All packages were successfully installed"
		if outcome.Changes.Len() == 0 {
			outcome.Comment = "All specified packages are already installed and up-to-date"
		}
		return outcome, nil
	}}, nil
}

// isOnlyForced tells whether pip is run only to upgrade or reinstall what is there.
func (a installArgs) isOnlyForced(call *module.Call) bool {
	if !a.Upgrade && !a.Reinstall && !a.IgnoreOld {
		return false
	}
	a.Upgrade, a.Reinstall, a.IgnoreOld = false, false, false
	installed, err := a.installed(call)
	if err != nil {
		return false
	}
	_, needed, err := a.pending(call, installed)
	return err == nil && !needed
}

// verify catches a run of pip that ended well and left another version in place, as it does in a target directory.
func (a installArgs) verify(packages []requirement, installed inventory) error {
	for _, each := range packages {
		if found, ok := installed[each.name]; ok && !each.metBy(installed) && !strings.Contains(each.text, ";") {
			return fmt.Errorf("pip reported no error, but %s is installed where %s is wanted", found, each.text)
		}
	}
	return nil
}

func (a installArgs) changes(packages []requirement, before, after inventory, wrote bool) *value.Dict {
	changes, added := value.NewDict(), after.since(before)
	if len(a.Requirements) > 0 && (wrote || len(added) > 0) {
		changes.Set("requirements", true)
	}
	if len(a.Editable) > 0 && wrote {
		changes.Set("editable", true)
	}
	for _, each := range packages {
		found, ok := after[each.name]
		if ok && (slices.Contains(added, found.String()) || wrote && (a.Reinstall || a.IgnoreOld)) {
			changes.Set(found.String(), "Installed")
		}
	}
	if changes.Len() == 0 {
		for _, release := range added {
			changes.Set(release, "Installed")
		}
	}
	if changes.Len() == 0 && wrote && a.Target == "" {
		changes.Set(secret.HideLogins(packages[0].text)+"==???", "Installed")
	}
	return changes
}

func planRemoved(step *state.Step, args struct {
	Name string `arg:"name,required" help:"The package."`
	removeArgs
}) (state.Plan, error) {
	args.Saltenv = step.Env
	wanted, badName := parseRequirement(args.Name)
	before, err := args.list(step.Call)
	if err = cmp.Or(badName, err); err != nil || !wanted.metBy(before) {
		return state.Plan{Comment: "Package is not installed."}, err
	}
	return state.Plan{Comment: "Package " + args.Name + " is set to be removed",
		Changes: value.DictOf(args.Name, "Removed"), Apply: func() (state.Outcome, error) {
			out, removeErr := args.uninstall(step.Call, []string{wanted.name})
			after, err := args.list(step.Call)
			if err != nil {
				return state.Outcome{}, cmp.Or(removeErr, err)
			}
			outcome := state.Outcome{Comment: "Package was successfully removed.", Changes: value.NewDict()}
			for _, name := range slices.Sorted(maps.Keys(before)) {
				if after[name] != before[name] && name == wanted.name {
					outcome.Changes.Set(args.Name, "Removed")
				} else if after[name] != before[name] {
					outcome.Changes.Set(before[name].Name, "Removed")
				}
			}
			if removeErr == nil && !outcome.Changes.Has(args.Name) {
				removeErr = fmt.Errorf("pip left the package in place: %s", strings.TrimSpace(out))
			}
			return outcome, removeErr
		}}, nil
}

type removeArgs struct {
	placeArgs
	Requirements words `arg:"requirements,keyword" help:"Requirements files, whose packages are uninstalled too."`
	sessionArgs
	Saltenv string `arg:"saltenv,keyword" help:"The environment of salt:// sources."`
}

func (a removeArgs) uninstall(call *module.Call, names []string) (string, error) {
	files, remove, err := installArgs{
		sourceArgs: sourceArgs{Requirements: a.Requirements, Saltenv: a.Saltenv}, placeArgs: a.placeArgs,
	}.files(call, nil)
	defer remove()
	if err != nil {
		return "", err
	}
	argv := []string{"uninstall", "--yes"}
	for _, path := range files {
		argv = append(argv, "--requirement="+path)
	}
	return a.run(call, a.environment(call), slices.Concat(argv, []string{"--"}, names)...)
}
