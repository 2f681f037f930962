package pkg

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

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

func (a installArgs) plan(sys *system, unchanged string) (state.Plan, error) {
	targets, err := a.desired(sys)
	if err != nil || len(targets) == 0 {
		return state.Plan{Comment: "No packages to install provided"}, err
	}
	if err := a.pinLatest(sys, targets); err != nil {
		return state.Plan{}, err
	}
	todo, err := a.survey(sys, targets)
	if err == nil && a.DownloadOnly && len(todo.missing) > 0 {
		return a.planDownload(sys, todo.missing)
	}
	if err != nil || len(todo.missing)+len(todo.altered)+len(todo.toggled) == 0 {
		return state.Plan{Comment: unchanged}, err
	}
	plan := a.predict(todo)
	if a.Reinstall && len(todo.toggled) == 0 {
		lacking, err := a.lacking(sys, targets)
		plan.Blind = err == nil && len(lacking) == 0
	}
	plan.Apply = func() (state.Outcome, error) { return a.apply(sys, todo) }
	return plan, nil
}

// work is what a state has to do: packages to install, to repair, and to hold or release.
type work struct {
	missing []target
	altered []alteration
	toggled []string
}

func (a installArgs) survey(sys *system, targets []target) (todo work, err error) {
	if a.Reinstall {
		todo.missing = targets
	} else if todo.missing, err = a.lacking(sys, targets); err != nil {
		return todo, err
	}
	if a.Verify.on && !a.DownloadOnly {
		present := slices.DeleteFunc(slices.Clone(targets), func(t target) bool { return slices.Contains(todo.missing, t) })
		if todo.altered, err = a.Verify.find(sys, present); err != nil {
			return todo, err
		}
	}
	if a.Hold != nil && !a.DownloadOnly {
		todo.toggled, err = sys.notYet(namesOf(targets), *a.Hold)
	}
	return todo, err
}

func (a installArgs) predict(todo work) state.Plan {
	changes := value.NewDict()
	var comments []string
	if len(todo.missing) > 0 {
		comments = append(comments,
			"The following packages would be installed/updated: "+strings.Join(namesOf(todo.missing), ", "))
	}
	for _, each := range todo.altered {
		changes.Set(each.name, value.NewDict())
		comments = append(comments,
			fmt.Sprintf("Package '%s' would be reinstalled because the following files have been altered:%s",
				each.name, each))
	}
	for _, name := range todo.toggled {
		changes.Set(name, holdChange(*a.Hold))
		comments = append(comments, fmt.Sprintf("Package %s is set to be %s.", name, holdWord(*a.Hold)))
	}
	for _, t := range todo.missing {
		changes.Set(t.name, change("", "installed"))
	}
	return state.Plan{Comment: strings.Join(comments, "\n"), Changes: changes}
}

func (a installArgs) apply(sys *system, todo work) (outcome state.Outcome, err error) {
	outcome.Changes = value.NewDict()
	var comments []string
	if len(todo.missing) > 0 {
		if outcome.Changes, err = a.install(sys, todo.missing); err != nil {
			return outcome, fmt.Errorf("Problem encountered installing package(s): %w", err) //nolint:staticcheck // Salt's words
		}
		if failed, err := a.lacking(sys, todo.missing); err != nil || len(failed) > 0 {
			return outcome, cmp.Or(err,
				fmt.Errorf("the following packages failed to install/update: %s", strings.Join(namesOf(failed), ", ")))
		}
		comments = append(comments,
			"The following packages were installed/updated: "+strings.Join(namesOf(todo.missing), ", "))
	}
	for _, each := range todo.altered {
		if err := a.repair(sys, each.target, outcome.Changes); err != nil {
			return outcome, err
		}
		comments = append(comments, fmt.Sprintf("Package %s was reinstalled. The following files were remediated:%s",
			each.name, each))
	}
	if len(todo.toggled) > 0 {
		if err := sys.setHolds(todo.toggled, *a.Hold); err != nil {
			return outcome, err
		}
	}
	for _, name := range todo.toggled {
		if !outcome.Changes.Has(name) {
			outcome.Changes.Set(name, holdChange(*a.Hold))
		}
		comments = append(comments, holdComment(name, *a.Hold))
	}
	outcome.Comment = strings.Join(comments, "\n")
	return outcome, nil
}
