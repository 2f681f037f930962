package pkg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

type removeArgs struct {
	selection
	wanted
	options
	_ struct{} `unknown:"warn" unsupported:"root" ignored:"normalize,split_arch,saltenv"`
}

// A removal is a remove, or a purge, which takes configuration files too.
type removal string

const (
	remove removal = "remove"
	purge  removal = "purge"
)

// present returns what is on the host of the packages that the arguments name.
func (r removal) present(sys *system, args removeArgs) (found []target, _ error) {
	targets, err := args.targets(sys, true)
	if err != nil {
		return nil, err
	}
	have, err := sys.inventory()
	if err != nil {
		return nil, err
	}
	versions := map[string][]string{}
	for name, left := range have.leftovers {
		if r == purge || !left.configOnly {
			versions[name] = []string{left.version}
		}
	}
	for _, source := range []map[string][]string{have.versions, versions} {
		for _, name := range sortedKeys(source) {
			for _, t := range targets {
				if !glob.Match(t.name, name) {
					continue
				}
				matched, err := args.matching(sys, t.version, source[name])
				if err != nil {
					return nil, err
				}
				for _, version := range matched {
					found = append(found, target{name: name, version: version})
				}
			}
		}
	}
	return found, nil
}

// run returns Salt's shape: on apt, a purge lists what was installed apart from what had only left its configuration.
func (r removal) run(sys *system, targets []target, args removeArgs) (*value.Dict, error) {
	var before inventory
	changes, err := sys.tracking(func(have inventory) error {
		before = have
		return sys.remove(sys.call.Context, targets, r == purge, args.options)
	})
	after, listErr := sys.inventory()
	if changes == nil || listErr != nil {
		return nil, cmp.Or(err, listErr)
	}
	cleared := value.NewDict()
	for _, name := range sortedKeys(before.leftovers) {
		if after.leftovers[name] != before.leftovers[name] && after.versions[name] == nil {
			cleared.Set(name, change(before.leftovers[name].version, ""))
		}
	}
	if _, isApt := sys.manager.(apt); isApt && r == purge && changes.Len()+cleared.Len() > 0 {
		return value.DictOf("installed", changes, "removed", cleared), err
	}
	changes.Update(cleared)
	return changes, err
}

func (r removal) function(sys *system, args removeArgs) (any, error) {
	targets, err := r.present(sys, args)
	if err != nil || len(targets) == 0 {
		return value.NewDict(), err
	}
	return r.run(sys, targets, args)
}

func (r removal) plan(sys *system, args removeArgs) (state.Plan, error) {
	targets, err := r.present(sys, args)
	if err != nil || len(targets) == 0 {
		return state.Plan{Comment: "All specified packages are already absent"}, err
	}
	predicted := value.NewDict()
	for _, t := range targets {
		predicted.Set(t.name, change("", string(r)+"d"))
	}
	comment := fmt.Sprintf("The following packages will be %sd: %s.", r, strings.Join(namesOf(targets), ", "))
	return state.Plan{Comment: comment, Changes: predicted, Apply: func() (state.Outcome, error) {
		changes, err := r.run(sys, targets, args)
		if err == nil {
			targets, err = r.present(sys, args)
			if len(targets) > 0 {
				err = fmt.Errorf("the following packages failed to %s: %s", r, strings.Join(namesOf(targets), ", "))
			}
		}
		return state.Outcome{Comment: fmt.Sprintf("All targeted packages were %sd.", r), Changes: changes}, err
	}}, nil
}

func autoremove(sys *system, args struct {
	ListOnly bool `arg:"list_only" help:"Return their names, and remove nothing."`
	Purge    bool `arg:"purge" help:"Remove their configuration files too."`
}) (any, error) {
	m, err := only[apt](sys, "pkg.autoremove")
	if err != nil {
		return nil, err
	}
	if !args.ListOnly {
		return sys.tracking(func(inventory) error {
			return m.change(sys.call.Context, options{}, "-o", fmt.Sprint("APT::Get::Purge=", args.Purge), "autoremove")
		})
	}
	listing, err := m.output(sys.call.Context, "apt-get", "--simulate", "autoremove")
	var names []string
	for line := range strings.Lines(listing) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == "Remv" {
			names = append(names, m.normal(fields[1]))
		}
	}
	slices.Sort(names)
	return names, err
}
