package pkg

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/state"
)

type installArgs struct {
	selection
	Refresh *bool `arg:"refresh" alias:"refresh_db" help:"Refresh the repositories' lists first. States do so once in a run by default."`
	Sources any   `arg:"sources,keyword" help:"Package files, as a list of mappings from a name to a source. Each run reads them, to compare their versions."`
	wanted
	options
	reportForm
	Reinstall    bool         `arg:"reinstall,keyword" help:"Install again what is there already."`
	Hold         *bool        `arg:"hold,keyword" help:"Hold the packages at their versions, or release them."`
	UpdateHolds  bool         `arg:"update_holds,keyword" help:"Change held packages too, and hold them again."`
	Verify       verification `arg:"pkg_verify,keyword" help:"dnf: reinstall packages whose files were altered. True, or a list with ignore_types and verify_options. rpm does not put back an edited noreplace file, so give ignore_types: [config]."`
	Debconf      string       `arg:"debconf,keyword" help:"apt: the source of debconf answers to load before installing."`
	DownloadOnly bool         `arg:"downloadonly,keyword" alias:"download_only" help:"Put the packages in the manager's cache, and install nothing."`
	Saltenv      string       `arg:"saltenv,keyword" help:"The environment of salt:// sources."`
	_            struct{}     `unknown:"warn" unsupported:"root" ignored:"skip_suggestions,normalize,watch_flags,allow_vendor_change,novendorchange,resolve_capabilities,report_reboot_exit_codes,split_arch"`
}

var errPkgsAndSources = errors.New(`only one of "pkgs" and "sources" is permitted`)

func (a installArgs) desired(sys *system) ([]target, error) {
	switch {
	case value.Truth(a.Pkgs) && value.Truth(a.Sources):
		return nil, errPkgsAndSources
	case a.Sources == nil || value.Truth(a.Pkgs):
		return a.targets(sys, false)
	case a.DownloadOnly:
		return nil, errors.New(`packages with "sources" are files already, and cannot be downloaded only`)
	}
	targets, err := entries(a.Sources)
	for i, t := range targets {
		targets[i] = target{name: sys.normal(t.name), file: t.version}
		err = errors.Join(err, checkName(t.name, false))
		if t.version == "" {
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
	if err != nil {
		return err
	}
	have, err := sys.inventory()
	for i, t := range targets {
		if t.version == latestVersion {
			targets[i].version = versions[t.name]
			sys.want(cmp.Or(versions[t.name], have.version(t.name)))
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
		matched, err := a.installedAs(sys, t, have.versions[t.name])
		if err != nil {
			return nil, err
		}
		if len(matched) == 0 {
			missing = append(missing, t)
		}
	}
	return missing, nil
}

// installedAs returns those of a target's installed versions that will do. With a source, that is the file's own.
func (a installArgs) installedAs(sys *system, t target, versions []string) ([]string, error) {
	if t.file == "" || len(versions) == 0 {
		return a.matching(sys, t.version, versions)
	}
	found, err := a.fetchPackage(sys, t)
	if err != nil {
		// An earlier state may yet make the file, or the server that has it.
		return nil, state.NotYet(err)
	}
	return wanted{IgnoreEpoch: a.IgnoreEpoch}.matching(sys, found.version, versions)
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
			settled[i], err = a.fetchPackage(sys, t)
		} else if t.version != "" {
			settled[i].version, err = a.choose(sys, t, offers[t.name])
		}
	}
	return settled, err
}

func (a installArgs) fetchPackage(sys *system, t target) (target, error) {
	path, err := fetch.Path(sys.call, t.file, fetch.Env(sys.call, a.Saltenv))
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
		return "", fmt.Errorf("no version of '%s' matches '%s'. Available: %s", t.name, t.version,
			cmp.Or(strings.Join(offered.versions, ", "), "none"))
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
	if a.DownloadOnly {
		return a.download(sys, targets)
	}
	if _, isApt := sys.manager.(apt); isApt && a.Debconf != "" {
		if err := loadAnswers(sys, answerFile{Source: a.Debconf, saltenv: a.Saltenv}); err != nil {
			return nil, err
		}
	}
	a.reinstall = a.Reinstall
	var again []string
	changes, err := a.tracking(sys, func(before inventory) error {
		again = slices.DeleteFunc(namesOf(targets), func(name string) bool {
			return !a.Reinstall || before.versions[name] == nil
		})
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
