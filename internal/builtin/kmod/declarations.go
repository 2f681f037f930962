package kmod

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

type persistArg struct {
	Persist bool `arg:"persist" help:"Change the list of modules to load at boot too."`
}

type commentArg struct {
	Comment bool `arg:"comment" default:"true" help:"Comment its line in that list out, instead of deleting it."`
}

type modArg struct {
	Name string `arg:"mod,required" help:"The module."`
}

type stateArgs struct {
	Name string   `arg:"name,required" help:"The module."`
	Mods []string `arg:"mods" help:"Several modules, in place of name."`
	persistArg
}

type listArgs struct {
	Boot bool `arg:"only_persist" help:"List those that are loaded at boot instead."`
}

type loadArgs struct {
	modArg
	persistArg
}

type removeArgs struct {
	loadArgs
	commentArg
}

// Functions returns the kmod functions.
func Functions() []*module.Function {
	const example = "{mod: overlay}"
	doc := func(name, summary, example string) decl.Doc {
		return decl.Doc{Name: "kmod." + name, Summary: summary, Example: example}
	}
	return []*module.Function{
		module.Declare(doc("mod_list", "List the loaded kernel modules.", ""), listModules),
		module.Declare(doc("lsmod", "Describe the loaded kernel modules.", ""), describeLoaded),
		module.Declare(doc("available", "List the modules that the running kernel has.", ""), listAvailable),
		module.Declare(doc("check_available", "Tell whether the running kernel has a module.", example), isAvailable),
		module.Declare(doc("is_loaded", "Tell whether a kernel module is loaded.", example), isLoaded),
		module.Declare(doc("load", "Load a kernel module, and list what changed.", example), loadModule),
		module.Declare(doc("remove", "Unload a kernel module, and list what changed.", example), removeModule),
	}
}

func listModules(call *module.Call, args listArgs) (any, error) {
	if args.Boot {
		return persistent(call)
	}
	return loaded(call)
}

func listAvailable(*module.Call, module.NoArgs) (any, error) { return available() }

func isAvailable(_ *module.Call, args modArg) (any, error) {
	all, err := available()
	return slices.Contains(all, canonical(args.Name)), err
}

func isLoaded(call *module.Call, args modArg) (any, error) {
	all, err := loaded(call)
	return slices.Contains(all, canonical(args.Name)), err
}

func loadModule(call *module.Call, args loadArgs) (any, error) {
	return load(call, args.Name, args.Persist)
}

func removeModule(call *module.Call, args removeArgs) (any, error) {
	return remove(call, args.Name, args.Persist, args.Comment)
}

// States returns the kmod states.
func States() []*state.Function {
	return []*state.Function{
		state.Declare(decl.Doc{
			Name: "kmod.present", Summary: "Load kernel modules. One that is built into the kernel counts as loaded.",
			Example: "{name: overlay, persist: true}",
		}, state.Patient(planPresent)),
		state.Declare(decl.Doc{
			Name: "kmod.absent", Summary: "Unload kernel modules.", Example: "{name: pcspkr, persist: true}",
		}, state.Patient(planAbsent)),
	}
}

func planPresent(step *state.Step, args stateArgs) (state.Plan, error) {
	return args.plan(step, "loaded",
		func(name string, running, listed bool) bool {
			return args.Persist && !listed || !running && needsLoading(step.Call, name)
		},
		func(name string) ([]string, error) { return load(step.Call, name, args.Persist) })
}

func planAbsent(step *state.Step, args struct {
	stateArgs
	commentArg
}) (state.Plan, error) {
	return args.plan(step, "removed",
		func(_ string, running, listed bool) bool { return running || args.Persist && listed },
		func(name string) ([]string, error) { return remove(step.Call, name, args.Persist, args.Comment) })
}

func (a stateArgs) plan(
	step *state.Step, verb string, due func(name string, running, listed bool) bool, act func(string) ([]string, error),
) (state.Plan, error) {
	if a.Mods == nil {
		a.Mods = []string{a.Name}
	}
	running, err := loaded(step.Call)
	listed, listErr := persistent(step.Call)
	var pending []string
	for _, name := range a.Mods {
		if err = cmp.Or(checkName(name), err, listErr); err != nil {
			return state.Plan{}, err
		}
		if due(name, slices.Contains(running, canonical(name)), slices.Contains(listed, canonical(name))) {
			pending = append(pending, name)
		}
	}
	if len(pending) == 0 {
		return state.Plan{Comment: "Kernel modules already " + verb + ": " + strings.Join(a.Mods, ", ")}, nil
	}
	return state.Plan{Comment: "Kernel modules set to be " + verb + ": " + strings.Join(pending, ", "),
		Apply: func() (state.Outcome, error) {
			outcome := state.Outcome{Changes: value.NewDict()}
			var failures error
			for _, name := range pending {
				changed, err := act(name)
				failures = errors.Join(failures, err)
				for _, each := range changed {
					outcome.Changes.Set(each, verb)
				}
			}
			if failures == nil {
				outcome.Comment = "Kernel modules " + verb + ": " + strings.Join(pending, ", ")
			}
			return outcome, failures
		}}, nil
}
