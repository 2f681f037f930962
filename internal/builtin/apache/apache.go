// Package apache turns Apache's modules, sites and configuration files on and off, with a2enmod and its kin.
package apache

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// configDir is a variable for tests.
var configDir = "/etc/apache2"

// kind is one sort of thing that can be enabled.
type kind struct {
	// noun names the state, and word ends the names of the programs and functions.
	noun, word, title string
	folder, suffix    string
	example           string
}

var (
	modules = kind{"module", "mod", "Mod", "mods-enabled", ".load", "rewrite"}
	sites   = kind{"site", "site", "Site", "sites-enabled", ".conf", "example.com"}
	confs   = kind{"conf", "conf", "Conf", "conf-enabled", ".conf", "security"}
)

// direction is enabling or disabling.
type direction struct {
	enables              bool
	program, verb, title string
}

var directions = []direction{{true, "a2en", "enable", "Enable"}, {false, "a2dis", "disable", "Disable"}}

// check refuses other systems, where a missing link would not mean that the thing is off.
func (k kind) check(call *module.Call, name string) error {
	if family := call.Grains().GetString("os_family"); family != "Debian" && (family != "Suse" || k != modules) {
		return fmt.Errorf("a host of the os_family '%s' has no a2en%s, which Debian's Apache brings", family, k.word)
	}
	if name == "" || strings.HasPrefix(name, "-") || strings.ContainsAny(name, "/ \t\n") {
		return fmt.Errorf("'%s' is not the name of an Apache %s", name, k.noun)
	}
	return nil
}

func (k kind) isEnabled(call *module.Call, name string) (bool, error) {
	if err := k.check(call, name); err != nil {
		return false, err
	}
	if call.Grains().GetString("os_family") == "Suse" {
		return isEnabledOnSUSE(call, name)
	}
	file := k.actual(name)
	if !strings.HasSuffix(file, k.suffix) && !strings.HasSuffix(file, ".conf") {
		file += k.suffix
	}
	info, err := hostfs.Stat(filepath.Join(configDir, k.folder, file), false)
	return info != nil, err
}

// actual lets the site default stand for Debian's 000-default, unless there is one of that very name.
func (k kind) actual(name string) string {
	if k == sites && name == "default" && !hostfs.Exists(filepath.Join(configDir, "sites-available/default.conf")) {
		return "000-default"
	}
	return name
}

func isEnabledOnSUSE(call *module.Call, name string) (bool, error) {
	if shell.Which("a2enmod") == "" {
		return false, nil
	}
	listed, err := shell.Output(call.Context, "a2enmod", "-l")
	return slices.Contains(strings.Fields(listed), strings.TrimSuffix(strings.TrimSuffix(name, ".load"), ".conf")), err
}

func (k kind) turn(call *module.Call, d direction, name string) error {
	if err := k.check(call, name); err != nil {
		return err
	}
	if _, err := shell.Output(call.Context, d.program+k.word, k.actual(name)); err != nil {
		return fmt.Errorf("cannot %s the Apache %s %s: %w", d.verb, k.noun, name, err)
	}
	return nil
}

type modArgs struct {
	Name string `arg:"mod,required" help:"The module."`
}

type siteArgs struct {
	Name string `arg:"site,required" help:"The site's file in sites-available, with or without .conf."`
}

type confArgs struct {
	Name string `arg:"conf,required" help:"The file in conf-available, with or without .conf."`
}

func (a modArgs) name() string  { return a.Name }
func (a siteArgs) name() string { return a.Name }
func (a confArgs) name() string { return a.Name }

// Functions returns the apache functions.
func Functions() []*module.Function {
	return slices.Concat(functionsOf[modArgs](modules), functionsOf[siteArgs](sites), functionsOf[confArgs](confs))
}

func functionsOf[A interface{ name() string }](k kind) []*module.Function {
	doc := func(name, summary string) decl.Doc {
		return decl.Doc{Name: "apache." + name, Summary: summary, Example: k.word + ": " + k.example}
	}
	functions := []*module.Function{
		module.Declare(doc("check_"+k.word+"_enabled", "Tell whether a "+k.noun+" is enabled."),
			func(call *module.Call, args A) (any, error) { return k.isEnabled(call, args.name()) }),
	}
	for _, d := range directions {
		functions = append(functions, module.Declare(doc(d.program+k.word, d.title+" a "+k.noun+"."),
			func(call *module.Call, args A) (any, error) {
				if err := k.turn(call, d, args.name()); err != nil {
					return nil, err
				}
				return value.DictOf("Name", "Apache2 "+d.title+" "+k.title, k.title, args.name(),
					"Status", k.title+" "+args.name()+" "+d.verb+"d"), nil
			}))
	}
	return functions
}

type stateArgs struct {
	Name string `arg:"name,required" help:"Its name, as a2enmod, a2ensite or a2enconf takes it."`
}

// States returns the apache_module, apache_site and apache_conf states.
func States() (states []*state.Function) {
	for _, k := range []kind{modules, sites, confs} {
		for _, d := range directions {
			states = append(states, state.Declare(decl.Doc{
				Name:    "apache_" + k.noun + "." + d.verb + "d",
				Summary: d.title + " an Apache " + k.noun + ". Apache is not reloaded.",
				Example: "name: " + k.example,
			}, func(step *state.Step, args stateArgs) (state.Plan, error) { return k.plan(step, d, args.Name) }))
		}
	}
	return states
}

func (k kind) plan(step *state.Step, d direction, name string) (state.Plan, error) {
	enabled, err := k.isEnabled(step.Call, name)
	if err != nil || enabled == d.enables {
		return state.Plan{Comment: name + " already " + d.verb + "d."}, err
	}
	changes := value.DictOf("old", name, "new", nil)
	if d.enables {
		changes = value.DictOf("old", nil, "new", name)
	}
	return state.Plan{
		Comment: fmt.Sprintf("Apache %s %s is set to be %sd.", k.noun, name, d.verb), Changes: changes,
		Apply: func() (state.Outcome, error) {
			if err := k.turn(step.Call, d, name); err != nil {
				return state.Outcome{}, err
			}
			return state.Outcome{Changes: changes}, nil
		},
	}, nil
}
