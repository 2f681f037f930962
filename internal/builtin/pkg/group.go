package pkg

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// A group is one of dnf's groups of packages, or an environment, which is a group of groups.
type group struct {
	name, id, description string
	environment           bool
	// members are listed by how much they are wanted, which is one of memberKinds.
	members map[string][]string
}

func memberKinds() []string { return []string{"mandatory", "optional", "default", "conditional"} }

func parseGroup(listing string) group {
	g, kind := group{members: map[string][]string{}}, ""
	for line := range strings.Lines(listing) {
		key, text, _ := strings.Cut(strings.TrimSpace(line), ":")
		key, text = strings.ToLower(key), strings.TrimSpace(text)
		switch first, _, _ := strings.Cut(key, " "); {
		case strings.HasPrefix(line, "  ") && kind != "":
			// yum marks how each member came to be installed.
			g.members[kind] = append(g.members[kind], strings.TrimLeft(strings.TrimSpace(line), "+-="))
		case key == "group" || key == "environment group":
			g.name, g.environment, kind = text, key != "group", ""
		case key == "group-id" || key == "environment-id":
			g.id = text
		case key == "description":
			g.description = text
		case slices.Contains(memberKinds(), first):
			kind = first
		}
	}
	return g
}

func (d dnf) group(ctx context.Context, name string, o options) (group, error) {
	if name == "" || name[0] == '-' {
		return group{}, fmt.Errorf("%s is not the name of a group", value.Repr(name))
	}
	listing, err := d.do(ctx, o, "group", "info", name)
	g := parseGroup(listing)
	if g.name == "" {
		err = cmp.Or(err, fmt.Errorf("Group '%s' not found", name)) //nolint:staticcheck // Salt's words
	}
	return g, err
}

// expanded gives an environment the packages of its groups. Those of an optional group are all optional.
func (d dnf) expanded(ctx context.Context, g group, o options) (group, error) {
	if !g.environment {
		return g, nil
	}
	packages := map[string][]string{}
	for outerKind, names := range g.members {
		for _, name := range names {
			inner, err := d.group(ctx, name, o)
			if err != nil {
				return g, err
			} else if inner.environment {
				return g, fmt.Errorf("'%s' is both an environment and a group in one: name the group by its id", name)
			}
			for kind, members := range inner.members {
				if outerKind == "optional" {
					kind = outerKind
				}
				packages[kind] = append(packages[kind], members...)
			}
		}
	}
	g.members = packages
	return g, nil
}

func (s *system) group(name string, expand bool, o options) (group, error) {
	m, err := only[dnf](s, "a group of packages")
	if err != nil {
		return group{}, err
	}
	g, err := m.group(s.call.Context, name, o)
	if expand && err == nil {
		g, err = m.expanded(s.call.Context, g, o)
	}
	for kind, members := range g.members {
		g.members[kind] = slices.Compact(slices.Sorted(slices.Values(members)))
	}
	return g, err
}

type groupName struct {
	Name string `arg:"name,required" help:"The name or id of a group or an environment."`
}

type groupArgs struct {
	groupName
	Skip    []string `arg:"skip" help:"Default packages to leave out."`
	Include []string `arg:"include" help:"Other packages to install too."`
	Refresh bool     `arg:"refresh,keyword" help:"Refresh the repositories' lists first."`
	options
	_ struct{} `unknown:"warn" unsupported:"root" ignored:"saltenv"`
}

// missing leaves out the members that no repository has, as dnf does: groups list packages for every architecture.
func (a groupArgs) missing(sys *system, names ...string) ([]target, error) {
	if err := sys.freshen(&a.Refresh, a.options); err != nil {
		return nil, err
	}
	var members []string
	skip := splitNames(a.Skip...)
	for _, name := range names {
		g, err := sys.group(strings.TrimSpace(name), true, a.options)
		if err != nil {
			return nil, err
		}
		needed := slices.DeleteFunc(slices.Clone(skip), func(name string) bool {
			return !slices.Contains(g.members["mandatory"], name)
		})
		if len(needed) > 0 {
			return nil, fmt.Errorf("the following mandatory packages cannot be skipped: %s", strings.Join(needed, ", "))
		}
		members = slices.Concat(members, g.members["mandatory"], g.members["default"])
	}
	members = slices.DeleteFunc(members, func(name string) bool { return slices.Contains(skip, name) })
	targets, err := selection{Pkgs: value.From(slices.Concat(members, splitNames(a.Include...)))}.targets(sys, false)
	if err == nil {
		targets, err = installArgs{}.lacking(sys, targets)
	}
	if err != nil || len(targets) == 0 {
		return nil, err
	}
	offers, err := sys.available(sys.call.Context, namesOf(targets), a.options)
	return slices.DeleteFunc(targets, func(t target) bool {
		absent := offers[t.name].candidate == "" && !slices.Contains(splitNames(a.Include...), t.name)
		if absent && err == nil {
			sys.warn(fmt.Sprintf("No repository has '%s', which the group lists", t.name))
		}
		return absent
	}), err
}

func (a groupArgs) installer() installArgs {
	return installArgs{Refresh: new(false), options: a.options}
}

func groupInstalled(sys *system, args groupArgs) (state.Plan, error) {
	missing, err := args.missing(sys, args.Name)
	if err != nil || len(missing) == 0 {
		return state.Plan{Comment: fmt.Sprintf("Group '%s' is already installed", args.Name)}, err
	}
	comment := fmt.Sprintf("Group '%s' will be installed: %s", args.Name, strings.Join(namesOf(missing), ", "))
	return state.Plan{Comment: comment, Apply: func() (state.Outcome, error) {
		outcome, err := args.installer().apply(sys, work{missing: missing})
		outcome.Comment = fmt.Sprintf("Group '%s' was installed", args.Name)
		return outcome, err
	}}, nil
}

func groupFunctions() []*module.Function {
	const example = "{name: Development Tools}"
	return []*module.Function{
		module.Declare(doc("pkg.group_list", "List dnf's groups and environments, installed and available.", ""),
			function(listGroups)),
		module.Declare(doc("pkg.group_info", "Describe a dnf group and its members.", example), function(describeGroup)).
			Order("name,expand,ignore_groups"),
		module.Declare(doc("pkg.group_diff", "Tell which members of a dnf group are installed.", example),
			function(diffGroup)),
		module.Declare(
			doc("pkg.group_install",
				"Install the mandatory and default packages of dnf groups. Commas divide several.", example),
			function(func(sys *system, args groupArgs) (any, error) {
				missing, err := args.missing(sys, strings.Split(args.Name, ",")...)
				if err != nil || len(missing) == 0 {
					return value.NewDict(), err
				}
				return args.installer().install(sys, missing)
			})).Alias("pkg.groupinstall"),
	}
}

func listGroups(sys *system, _ module.NoArgs) (any, error) {
	m, err := only[dnf](sys, "pkg.group_list")
	if err != nil {
		return nil, err
	}
	listing, err := m.do(sys.call.Context, options{}, "group", "list", "hidden")
	sections, heading := map[string][]string{}, ""
	for line := range strings.Lines(listing) {
		if strings.HasPrefix(line, " ") {
			sections[heading] = append(sections[heading], strings.TrimSpace(line))
		} else {
			heading = strings.ToLower(strings.TrimSpace(line))
		}
	}
	return value.DictOf("installed", sections["installed groups:"], "available", sections["available groups:"],
		"installed environments", sections["installed environment groups:"],
		"available environments", sections["available environment groups:"],
		"available languages", value.NewDict()), err
}

func describeGroup(sys *system, args struct {
	groupName
	Expand bool     `arg:"expand" help:"List an environment's packages in place of its groups."`
	_      struct{} `unsupported:"ignore_groups"`
}) (any, error) {
	g, err := sys.group(args.Name, args.Expand, options{})
	described := value.DictOf("group", g.name, "id", value.OrNone(g.id), "description", g.description,
		"type", "package group")
	if g.environment {
		described.Set("type", "environment group")
	}
	for _, kind := range memberKinds() {
		described.Set(kind, value.From(g.members[kind]))
	}
	return described, err
}

func diffGroup(sys *system, args groupName) (any, error) {
	g, groupErr := sys.group(args.Name, true, options{})
	have, err := sys.inventory()
	diff := value.NewDict()
	for _, kind := range memberKinds() {
		there := map[bool][]string{}
		for _, name := range g.members[kind] {
			there[have.versions[name] != nil] = append(there[have.versions[name] != nil], name)
		}
		diff.Set(kind, value.DictOf("installed", there[true], "not installed", there[false]))
	}
	return diff, cmp.Or(groupErr, err)
}
