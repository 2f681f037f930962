package pip

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// unreadIndex returns pip's words on an index that it could not read. It takes that for an empty one, and says so only
// in its fullest output. Indexes answer 404 or 403 for a package that they lack.
func unreadIndex(out string) string {
	for line := range strings.Lines(out) {
		if strings.HasPrefix(line, "Could not fetch URL") && !strings.Contains(line, ": 404 ") &&
			!strings.Contains(line, ": 403 ") {
			return strings.TrimSpace(line)
		}
	}
	return ""
}

// newer lists the packages of which the index has a newer version.
func (a placeArgs) newer(call *module.Call) (inventory, error) {
	out, err := a.run(call, nil, "list", "--format=json", "--outdated", "-vv")
	if err != nil {
		return nil, err
	} else if failure := unreadIndex(out); failure != "" {
		return nil, state.NotYet(fmt.Errorf("pip cannot tell what is out of date: %s", failure))
	}
	var listing string
	for line := range strings.Lines(out) {
		if strings.HasPrefix(line, "[{") || strings.HasPrefix(line, "[]") {
			listing = line
		}
	}
	return parseList(listing)
}

func (a placeArgs) outdated(call *module.Call) ([]string, error) {
	found, err := a.newer(call)
	return slices.Sorted(maps.Keys(found)), err
}

func listUpgrades(call *module.Call, args placeArgs) (any, error) {
	found, err := args.newer(call)
	versions := map[string]string{}
	for _, each := range found {
		versions[each.Name] = each.Latest + " [" + each.Kind + "]"
	}
	return versions, err
}

func upgradeAll(call *module.Call, args placeArgs) (any, error) {
	names, err := args.outdated(call)
	if err != nil {
		return nil, err
	}
	changes, err := args.upgrade(call, names)
	report := value.DictOf("changes", changes, "result", err == nil, "comment", "")
	if err != nil {
		report.Set("comment", err.Error())
		call.SetRetcode(1)
	}
	return report, nil
}

// upgrade takes one package at a time, so that one that cannot be built does not hold back the rest.
func (a placeArgs) upgrade(call *module.Call, names []string) (*value.Dict, error) {
	before, err := a.list(call)
	if err != nil {
		return nil, err
	}
	var failures []error
	for _, name := range names {
		_, err := a.run(call, nil, "install", "--upgrade", "--", name)
		failures = append(failures, err)
	}
	after, err := a.list(call)
	changes := value.NewDict()
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if old, updated := before[name].Version, after[name]; old != updated.Version {
			changes.Set(updated.Name, value.DictOf("old", old, "new", updated.Version))
		}
	}
	return changes, errors.Join(append(failures, err)...)
}

func planUptodate(step *state.Step, args struct {
	Name string `arg:"name,required" help:"A label."`
	placeArgs
}) (state.Plan, error) {
	found, err := args.newer(step.Call)
	step.Want(fmt.Sprint(found))
	names := slices.Sorted(maps.Keys(found))
	if err != nil || len(names) == 0 {
		return state.Plan{Comment: "System is already up-to-date."}, err
	}
	return state.Plan{Comment: "pip would upgrade " + strings.Join(names, ", "), Apply: func() (state.Outcome, error) {
		changes, err := args.upgrade(step.Call, names)
		if err == nil {
			names, err = args.outdated(step.Call)
			if len(names) > 0 {
				err = fmt.Errorf("still out of date, as when another package needs an older version: %s",
					strings.Join(names, ", "))
			}
		}
		if err != nil {
			return state.Outcome{Changes: changes}, err
		}
		// Salt nests the versions so when all went well.
		return state.Outcome{
			Comment: "Upgrade successful.", Changes: value.DictOf("changes", changes, "result", true, "comment", ""),
		}, nil
	}}, nil
}
