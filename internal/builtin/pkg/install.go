package pkg

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/fetch"
	"github.com/brine-sh/brine/internal/state"
	"github.com/brine-sh/brine/internal/value"
)

type installArgs struct {
	selection
	Refresh *bool `arg:"refresh" alias:"refresh_db" help:"Refresh the repositories' lists first. States do so once in a run by default."`
	Sources any   `arg:"sources,keyword" help:"Package files, as a list of mappings from a name to a source."`
	wanted
	options
	Reinstall   bool     `arg:"reinstall,keyword" help:"Install again what is there already."`
	Hold        *bool    `arg:"hold,keyword" help:"Hold the packages at their versions, or release them."`
	UpdateHolds bool     `arg:"update_holds,keyword" help:"Change held packages too, and hold them again."`
	PkgVerify   bool     `arg:"pkg_verify,keyword" help:"Not supported: it must be False."`
	Resolve     bool     `arg:"resolve_capabilities,keyword" help:"Not supported: it must be False."`
	_           struct{} `unknown:"warn" unsupported:"debconf,downloadonly,download_only" ignored:"skip_suggestions,normalize,watch_flags,allow_vendor_change,report_reboot_exit_codes,saltenv,split_arch"`
}

func (a installArgs) desired(sys *system) ([]target, error) {
	switch {
	case a.PkgVerify || a.Resolve:
		return nil, errors.New("brine does not support pkg_verify or resolve_capabilities")
	case value.Truth(a.Pkgs) && value.Truth(a.Sources):
		return nil, errors.New(`only one of "pkgs" and "sources" is permitted`)
	case a.Sources == nil || value.Truth(a.Pkgs):
		return a.targets(sys, false)
	}
	targets, err := entries(a.Sources)
	for i, t := range targets {
		targets[i] = target{name: sys.normal(t.name), file: t.version}
		if err = errors.Join(err, checkName(t.name, false)); t.version == "" {
			err = errors.Join(err, fmt.Errorf("'%s' has no source", t.name))
		}
	}
	return targets, err
}

// pinLatest turns "latest" into the newest version, or into any version if the newest is installed.
func (a *installArgs) pinLatest(sys *system, targets []target) error {
	names := namesOf(slices.DeleteFunc(slices.Clone(targets), func(t target) bool { return t.version != latestVersion }))
	if len(names) == 0 {
		return nil
	}
	if err := sys.freshen(a.Refresh, a.options); err != nil {
		return err
	}
	a.Refresh = new(false)
	versions, err := sys.newer(names, a.options)
	for i, t := range targets {
		if t.version == latestVersion {
			targets[i].version = versions[t.name]
		}
	}
	return err
}

// lacking returns the targets that are not installed as asked.
func (a installArgs) lacking(sys *system, targets []target) (missing []target, _ error) {
	have, err := sys.inventory()
	if err != nil {
		return nil, err
	}
	for _, t := range targets {
		if a.OnlyUpgrade && have.versions[t.name] == nil {
			continue
		}
		matched, err := a.matching(sys, t.version, have.versions[t.name])
		if err != nil {
			return nil, err
		}
		if len(matched) == 0 {
			missing = append(missing, t)
		}
	}
	return missing, nil
}

// exact fetches the targets' files, and settles each condition on one version that is on offer.
func (a installArgs) exact(sys *system, targets []target) ([]target, error) {
	var offers map[string]offer
	var err error
	if slices.ContainsFunc(targets, func(t target) bool { return t.version != "" && t.file == "" }) {
		offers, err = sys.available(sys.call.Context, namesOf(targets), a.options)
	}
	settled := slices.Clone(targets)
	for i := 0; i < len(targets) && err == nil; i++ {
		if t := targets[i]; t.file != "" {
			settled[i], err = fetchPackage(sys, t)
		} else if t.version != "" {
			settled[i].version, err = a.choose(sys, t, offers[t.name])
		}
	}
	return settled, err
}

func fetchPackage(sys *system, t target) (target, error) {
	path, err := fetch.Path(sys.call, t.file, fetch.Env(sys.call, ""))
	if err != nil {
		return t, err
	}
	found, err := sys.inspect(sys.call.Context, path)
	if err == nil && found.name != t.name {
		err = fmt.Errorf("the source of '%s' holds the package '%s'", t.name, found.name)
	}
	return found, err
}

func (a installArgs) choose(sys *system, t target, offered offer) (string, error) {
	matched, err := wanted{IgnoreEpoch: a.IgnoreEpoch}.matching(sys, t.version, offered.versions)
	if len(matched) == 0 && err == nil {
		matched, err = a.matching(sys, t.version, offered.versions)
	}
	switch {
	case err != nil:
		return "", err
	case len(matched) == 0:
		return "", fmt.Errorf("no version of '%s' matches '%s'. Available: %s", t.name, t.version, cmp.Or(strings.Join(offered.versions, ", "), "none"))
	case slices.Contains(matched, offered.candidate):
		return offered.candidate, nil
	}
	return slices.MaxFunc(matched, func(x, y string) int { order, _ := sys.compare(x, y); return order }), nil
}

// install installs the targets, and then checks that they are there.
func (a installArgs) install(sys *system, targets []target) (*value.Dict, error) {
	if a.Refresh != nil || targets[0].file == "" {
		if err := sys.freshen(a.Refresh, a.options); err != nil {
			return nil, err
		}
	}
	a.reinstall = a.Reinstall
	var again []string
	changes, err := sys.tracking(func(before inventory) error {
		again = slices.DeleteFunc(namesOf(targets), func(name string) bool { return !a.Reinstall || before.versions[name] == nil })
		return a.releasing(sys, namesOf(targets), func() error {
			settled, err := a.exact(sys, targets)
			if err != nil {
				return err
			}
			return sys.install(sys.call.Context, settled, before, a.options)
		})
	})
	if err != nil {
		return changes, err
	}
	have, err := sys.inventory()
	for _, name := range again {
		if !changes.Has(name) {
			changes.Set(name, change(have.version(name), have.version(name)))
		}
	}
	return changes, err
}

// releasing lifts the holds on some packages while an action runs, if the arguments allow that.
func (a installArgs) releasing(sys *system, names []string, action func() error) error {
	held, err := sys.held(sys.call.Context)
	if err != nil {
		return err
	}
	have, err := sys.inventory()
	if err != nil {
		return err
	}
	held = slices.DeleteFunc(held, func(name string) bool { return !slices.Contains(names, name) })
	if len(held) == 0 || a.ForceYes {
		return action()
	}
	blocking := slices.DeleteFunc(slices.Clone(held), func(name string) bool { return have.versions[name] == nil })
	if len(blocking) > 0 && !a.UpdateHolds && (a.Hold == nil || *a.Hold) {
		return fmt.Errorf("held packages are changed only with update_holds: %s", strings.Join(blocking, ", "))
	}
	if err := sys.hold(sys.call.Context, held, false); err != nil {
		return err
	}
	return errors.Join(action(), sys.hold(sys.call.Context, held, true))
}

func installFunction(sys *system, args installArgs) (any, error) {
	args.Refresh = cmp.Or(args.Refresh, new(false))
	targets, err := args.desired(sys)
	if err == nil {
		err = args.pinLatest(sys, targets)
	}
	if err != nil || len(targets) == 0 {
		return value.NewDict(), err
	}
	return args.install(sys, targets)
}

func installed(sys *system, args installArgs) (state.Plan, error) {
	return args.plan(sys, "All specified packages are already installed")
}

func latest(sys *system, args installArgs) (state.Plan, error) {
	if args.Sources != nil {
		return state.Plan{}, errors.New(`the "sources" parameter is not supported`)
	}
	targets, err := args.desired(sys)
	if err != nil {
		return state.Plan{}, err
	}
	pkgs := value.NewList()
	for _, t := range targets {
		pkgs.Append(value.DictOf(t.name, latestVersion))
	}
	args.Pkgs, args.IgnoreEpoch = pkgs, new(false)
	if len(targets) == 1 {
		return args.plan(sys, fmt.Sprintf("Package %s is already up-to-date", targets[0].name))
	}
	return args.plan(sys, fmt.Sprintf("All packages are up-to-date (%s).", strings.Join(namesOf(targets), ", ")))
}

func (a installArgs) plan(sys *system, settled string) (state.Plan, error) {
	targets, err := a.desired(sys)
	if err != nil || len(targets) == 0 {
		return state.Plan{Comment: "No packages to install provided"}, err
	}
	if err := a.pinLatest(sys, targets); err != nil {
		return state.Plan{}, err
	}
	missing, err := a.lacking(sys, targets)
	if a.Reinstall {
		missing = targets
	}
	var toggled []string
	if a.Hold != nil && err == nil {
		toggled, err = sys.notYet(namesOf(targets), *a.Hold)
	}
	if err != nil || len(missing)+len(toggled) == 0 {
		return state.Plan{Comment: settled}, err
	}
	plan := state.Plan{Changes: value.NewDict()}
	var comments []string
	for _, name := range toggled {
		plan.Changes.Set(name, holdChange(*a.Hold))
		comments = append(comments, fmt.Sprintf("Package %s is set to be %s.", name, holdWord(*a.Hold)))
	}
	for _, t := range missing {
		plan.Changes.Set(t.name, change("", "installed"))
	}
	if len(missing) > 0 {
		comments = slices.Insert(comments, 0, "The following packages would be installed/updated: "+strings.Join(namesOf(missing), ", "))
	}
	plan.Comment = strings.Join(comments, "\n")
	plan.Apply = func() (state.Outcome, error) { return a.apply(sys, missing, toggled) }
	return plan, nil
}

func (a installArgs) apply(sys *system, missing []target, toggled []string) (outcome state.Outcome, err error) {
	outcome.Changes = value.NewDict()
	var comments []string
	if len(missing) > 0 {
		if outcome.Changes, err = a.install(sys, missing); err != nil {
			return outcome, fmt.Errorf("Problem encountered installing package(s): %w", err) //nolint:staticcheck // Salt's words
		}
		if failed, err := a.lacking(sys, missing); err != nil || len(failed) > 0 {
			return outcome, cmp.Or(err, fmt.Errorf("the following packages failed to install/update: %s", strings.Join(namesOf(failed), ", ")))
		}
		comments = append(comments, "The following packages were installed/updated: "+strings.Join(namesOf(missing), ", "))
	}
	if len(toggled) > 0 {
		if err := sys.setHolds(toggled, *a.Hold); err != nil {
			return outcome, err
		}
	}
	for _, name := range toggled {
		if !outcome.Changes.Has(name) {
			outcome.Changes.Set(name, holdChange(*a.Hold))
		}
		comments = append(comments, holdComment(name, *a.Hold))
	}
	outcome.Comment = strings.Join(comments, "\n")
	return outcome, nil
}
