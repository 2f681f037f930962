package pkg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
)

// selections lists the packages by what dpkg is to do with them: install, hold, deinstall or purge.
func (a apt) selections(ctx context.Context) (map[string][]string, error) {
	listing, err := a.output(ctx, "dpkg", "--get-selections")
	return a.parseSelections(listing), err
}

func (a apt) parseSelections(listing string) map[string][]string {
	byState := map[string][]string{}
	for line := range strings.Lines(listing) {
		if fields := strings.Fields(line); len(fields) == 2 && line[0] != '#' {
			byState[fields[1]] = append(byState[fields[1]], a.normal(fields[0]))
		}
	}
	return byState
}

func selectedForPurge(sys *system, have inventory) (map[string][]string, error) {
	m, isApt := sys.manager.(apt)
	if !isApt {
		return nil, nil
	}
	byState, err := m.selections(sys.call.Context)
	versions := maps.Clone(have.versions)
	maps.DeleteFunc(versions, func(name string, _ []string) bool { return !slices.Contains(byState["purge"], name) })
	return versions, err
}

func getSelections(sys *system, args struct {
	Pattern string `arg:"pattern" default:"*" help:"A glob for the packages' names."`
	State   string `arg:"state" help:"Only this one of install, hold, deinstall and purge."`
}) (any, error) {
	m, err := only[apt](sys, "pkg.get_selections")
	if err != nil {
		return nil, err
	}
	byState, err := m.selections(sys.call.Context)
	for state, names := range byState {
		if byState[state] = slices.DeleteFunc(names,
			func(name string) bool { return !glob.Match(args.Pattern, name) }); len(byState[state]) == 0 {
			delete(byState, state)
		}
	}
	if args.State != "" {
		return value.DictOf(args.State, byState[args.State]), err
	}
	return byState, err
}

type selectionArgs struct {
	Path      string              `arg:"path" help:"The source of a file as dpkg --get-selections writes it."`
	Selection map[string][]string `arg:"selection" help:"Lists of packages under install, hold, deinstall or purge."`
	Clear     bool                `arg:"clear" help:"First select every package that is not essential for deinstall."`
	Saltenv   string              `arg:"saltenv" help:"The environment of a salt:// source."`
}

// wanted returns each named package's selection.
func (a selectionArgs) wanted(sys *system, m apt) (_ map[string]string, err error) {
	if a.Path != "" && len(a.Selection) > 0 {
		return nil, errors.New("only one of path and selection is allowed")
	} else if a.Path != "" {
		var text string
		text, err = readSource(sys.call, a.Path, a.Saltenv)
		a.Selection = m.parseSelections(text)
	}
	byName := stateByName(a.Selection)
	for name, state := range byName {
		if !slices.Contains([]string{"install", "hold", "deinstall", "purge"}, state) {
			return nil, fmt.Errorf("'%s' is not one of install, hold, deinstall and purge", state)
		}
		err = errors.Join(err, checkName(name, false))
	}
	return byName, err
}

func stateByName(byState map[string][]string) map[string]string {
	byName := map[string]string{}
	for state, names := range byState {
		for _, name := range names {
			byName[name] = state
		}
	}
	return byName
}

func setSelections(sys *system, args selectionArgs) (any, error) {
	m, err := only[apt](sys, "pkg.set_selections")
	if err != nil {
		return nil, err
	}
	ctx, changes := sys.call.Context, value.NewDict()
	wanted, err := args.wanted(sys, m)
	if err != nil || len(wanted) == 0 || value.Truth(sys.call.Opts().Get("test")) {
		return changes, err
	}
	before, err := m.selections(ctx)
	if args.Clear && err == nil {
		_, err = m.output(ctx, "dpkg", "--clear-selections")
	}
	if err != nil {
		return nil, err
	}
	var lines strings.Builder
	for name, state := range wanted {
		fmt.Fprintln(&lines, name, state)
	}
	if _, err := m.run(ctx, shell.Command{Argv: []string{"dpkg", "--set-selections"}, Stdin: lines.String()}); err != nil {
		return nil, err
	}
	after, err := m.selections(ctx)
	old, now := stateByName(before), stateByName(after)
	for _, given := range sortedKeys(wanted) {
		// dpkg only warns of a package that it does not know, and does not list one that is purged.
		if name := m.normal(given); now[name] == "" && wanted[given] != "purge" && wanted[given] != "deinstall" {
			err = errors.Join(err, fmt.Errorf("dpkg does not know the package '%s'", name))
		} else if old[name] != now[name] {
			changes.Set(name, change(value.OrNone(old[name]), now[name]))
		}
	}
	return changes, err
}
