package pkg

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

func holdWord(held bool) string {
	if held {
		return "held"
	}
	return "unheld"
}

func holdChange(held bool) *value.Dict {
	if held {
		return change("install", "hold")
	}
	return change("hold", "install")
}

func holdComment(name string, held bool) string {
	if held {
		return fmt.Sprintf("Package %s is now being held.", name)
	}
	return fmt.Sprintf("Package %s is no longer being held.", name)
}

func holdReport(name string, changes *value.Dict, comment string) *value.Dict {
	return value.DictOf("name", name, "changes", changes, "result", true, "comment", comment)
}

// notYet returns those of the packages that have yet to be held, or released.
func (s *system) notYet(names []string, held bool) ([]string, error) {
	holds, err := s.held(s.call.Context)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return slices.Contains(holds, name) == held
	}), err
}

func (s *system) setHolds(names []string, held bool) error {
	if len(names) == 0 {
		return nil
	}
	if err := s.hold(s.call.Context, names, held); err != nil {
		return err
	}
	failed, err := s.notYet(names, held)
	if err == nil && len(failed) > 0 {
		err = fmt.Errorf("these packages could not be %s: %s", holdWord(held), strings.Join(failed, ", "))
	}
	return err
}

type holdArgs struct {
	selection
	Sources any      `arg:"sources,keyword" help:"Packages as pkg.installed takes their files. Only the names count."`
	_       struct{} `unknown:"warn" unsupported:"root" ignored:"normalize"`
}

func (a holdArgs) named(sys *system) ([]target, error) {
	if !value.Truth(a.Sources) {
		return a.targets(sys, false)
	} else if value.Truth(a.Pkgs) {
		return nil, errPkgsAndSources
	}
	targets, err := selection{Pkgs: a.Sources}.targets(sys, false)
	for i := range targets {
		targets[i].version = ""
	}
	return targets, err
}

// listHolds gives dnf's locks as it prints them, and apt's by name.
func listHolds(sys *system, args struct {
	Pattern string `arg:"pattern" help:"A regular expression that a package's whole name must match."`
	Full    bool   `arg:"full" default:"true" help:"dnf: False gives names, without epoch, version and release."`
}) (any, error) {
	pattern, err := regexp.Compile("^(?:" + cmp.Or(args.Pattern, ".*") + ")$")
	if err != nil {
		return nil, err
	}
	unwanted := func(name string) bool { return !pattern.MatchString(name) }
	m, isDnf := sys.manager.(dnf)
	if !isDnf || !args.Full {
		names, err := sys.held(sys.call.Context)
		return slices.DeleteFunc(names, unwanted), err
	}
	locks, err := m.locks(sys.call.Context)
	var listed []string
	for _, name := range slices.DeleteFunc(sortedKeys(locks), unwanted) {
		listed = append(listed, locks[name]...)
	}
	return listed, err
}

func holdFunction(held bool) func(*system, holdArgs) (any, error) {
	return func(sys *system, args holdArgs) (any, error) {
		targets, err := args.named(sys)
		if err != nil {
			return nil, err
		}
		toggled, err := sys.notYet(namesOf(targets), held)
		if err != nil {
			return nil, err
		}
		reports := value.NewDict()
		for _, t := range targets {
			reports.Set(t.name, holdReport(t.name, value.NewDict(),
				fmt.Sprintf("Package %s is already set to be %s.", t.name, holdWord(held))))
		}
		if value.Truth(sys.call.Opts().Get("test")) {
			for _, name := range toggled {
				reports.GetDict(name).Update(value.DictOf("result", nil,
					"comment", fmt.Sprintf("Package %s is set to be %s.", name, holdWord(held))))
			}
			return reports, nil
		}
		for _, name := range toggled {
			reports.Set(name, holdReport(name, holdChange(held), holdComment(name, held)))
		}
		return reports, sys.setHolds(toggled, held)
	}
}

func heldState(sys *system, args struct {
	holdArgs
	Replace bool `arg:"replace" help:"Release every other package."`
}) (state.Plan, error) {
	targets, err := args.named(sys)
	if err != nil {
		return state.Plan{}, err
	}
	if err := refuseOtherVersions(sys, targets); err != nil {
		return state.Plan{}, err
	}
	holds, err := sys.held(sys.call.Context)
	names := namesOf(targets)
	hold := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(holds, name) })
	release := slices.DeleteFunc(holds, func(name string) bool { return !args.Replace || slices.Contains(names, name) })
	return planHolds(sys, hold, release), err
}

// refuseOtherVersions is all that a version does, since apt and dnf can hold only what is installed.
func refuseOtherVersions(sys *system, targets []target) error {
	for _, t := range targets {
		if t.version == "" || t.version == latestVersion {
			continue
		}
		have, err := sys.inventory()
		if err != nil {
			return err
		}
		if matched, err := (wanted{}).matching(sys, t.version, have.versions[t.name]); err != nil || len(matched) == 0 {
			const refusal = "%s (%s) cannot be held at %s: use pkg.installed with hold for that"
			return state.NotYet(fmt.Errorf(refusal, t.name, cmp.Or(have.version(t.name), "not installed"), t.version))
		}
	}
	return nil
}

func unheldState(sys *system, args struct {
	holdArgs
	All bool `arg:"all" help:"Release every package."`
}) (state.Plan, error) {
	if args.All {
		holds, err := sys.held(sys.call.Context)
		return planHolds(sys, nil, holds), err
	}
	targets, err := args.named(sys)
	if err != nil {
		return state.Plan{}, err
	}
	release, err := sys.notYet(namesOf(targets), false)
	return planHolds(sys, nil, release), err
}

func planHolds(sys *system, hold, release []string) state.Plan {
	if len(hold)+len(release) == 0 {
		return state.Plan{Comment: "No changes made"}
	}
	changes := value.NewDict()
	var predicted, done []string
	for i, name := range slices.Concat(hold, release) {
		held := i < len(hold)
		changes.Set(name, holdReport(name, holdChange(held), holdComment(name, held)))
		predicted = append(predicted, fmt.Sprintf("The following package would be %s: %s", holdWord(held), name))
		done = append(done, holdComment(name, held))
	}
	return state.Will(strings.Join(predicted, "\n"), strings.Join(done, "\n"), changes, func() error {
		return errors.Join(sys.setHolds(hold, true), sys.setHolds(release, false))
	})
}
