// Package environ reads and sets environment variables. What a job sets lasts for that job, unless it says
// update_minion.
package environ

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Functions returns the environ.* functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "environ.get", Summary: "Return one environment variable.", Example: "{key: HOME}",
		}, get),
		module.Declare(decl.Doc{
			Name: "environ.item", Summary: "Return some environment variables.", Example: "{keys: [HOME, PATH]}",
		}, item),
		module.Declare(decl.Doc{Name: "environ.items", Summary: "Return all environment variables."}, items),
		module.Declare(decl.Doc{
			Name: "environ.has_value", Summary: "Tell whether a variable is set, or is set to a value.",
			Example: "{key: LANG, value: C}",
		}, hasValue),
		module.Declare(decl.Doc{
			Name: "environ.setval", Summary: "Set one variable for the rest of this job.", Example: "{key: LANG, val: C}",
		}, setValue).
			Order("key,val,false_unsets,permanent"),
		module.Declare(decl.Doc{
			Name: "environ.setenv", Summary: "Set several variables for the rest of this job.",
			Example: "{environ: {LANG: C}}",
		}, setEnv).
			Order("environ,false_unsets,clear_all,update_minion,permanent"),
	}
}

// States returns the environ.* states.
func States() []*state.Function {
	return []*state.Function{
		state.Declare(decl.Doc{
			Name: "environ.setenv", Summary: "Set environment variables for the commands of later states.",
			Example: "{name: LANG, value: C}",
		}, planSetEnv),
	}
}

func lookUp(call *module.Call, key string, fallback any) any {
	if content, ok := shell.JobEnvironment(call).All()[key]; ok {
		return content
	}
	return fallback
}

func get(call *module.Call, args struct {
	Key     string `arg:"key,required" help:"The variable."`
	Default any    `arg:"default" default:"" help:"What to return if it is not set."`
}) (any, error) {
	return lookUp(call, args.Key, args.Default), nil
}

func item(call *module.Call, args struct {
	Keys    []string `arg:"keys,required" help:"The variables."`
	Default any      `arg:"default" default:"" help:"What stands for one that is not set."`
}) (any, error) {
	found := value.NewDict()
	for _, key := range args.Keys {
		found.Set(key, lookUp(call, key, args.Default))
	}
	return found, nil
}

func items(call *module.Call, _ module.NoArgs) (any, error) {
	return shell.JobEnvironment(call).All(), nil
}

func hasValue(call *module.Call, args struct {
	Key   string  `arg:"key,required" help:"The variable."`
	Value *string `arg:"value" help:"The value that it must have."`
}) (any, error) {
	content := lookUp(call, args.Key, nil)
	return content != nil && (args.Value == nil || content == *args.Value), nil
}

type options struct {
	FalseUnsets bool     `arg:"false_unsets" help:"Let False remove a variable, where it would otherwise empty it."`
	ClearAll    bool     `arg:"clear_all" help:"Treat every variable that is not named as False."`
	UpdateAgent bool     `arg:"update_minion" help:"Set the variables for later jobs too, until the agent restarts."`
	_           struct{} `ignored:"permanent"`
}

// resolve returns what each variable is to become: text, or None to unset it.
func (o options) resolve(call *module.Call, wanted *value.Dict) (*value.Dict, error) {
	var cleared any = ""
	if o.FalseUnsets {
		cleared = nil
	}
	resolved := value.NewDict()
	if o.ClearAll {
		for _, name := range slices.Sorted(maps.Keys(shell.JobEnvironment(call).All())) {
			resolved.Set(name, cleared)
		}
	}
	for key, content := range wanted.All() {
		name := value.Str(key)
		text, isText := value.AsString(content)
		switch {
		case name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(text, "\x00"):
			return nil, fmt.Errorf(
				"%q cannot be set: a name must not be empty or hold '=', and nothing may hold a NUL", name)
		case content == false:
			resolved.Set(name, cleared)
		case isText:
			resolved.Set(name, text)
		default:
			return nil, fmt.Errorf("the value of %s must be text or False, not a value of type %s; put it in quotes",
				name, value.TypeName(content))
		}
	}
	return resolved, nil
}

func (o options) set(call *module.Call, resolved *value.Dict) error {
	for key, content := range resolved.All() {
		name := value.Str(key)
		var text *string
		if content != nil {
			text = new(value.Str(content))
		}
		shell.JobEnvironment(call).Set(name, text)
		if o.UpdateAgent {
			if err := setForProcess(name, text); err != nil {
				return fmt.Errorf("cannot set %s: %w", name, err)
			}
		}
	}
	return nil
}

func setForProcess(name string, content *string) error {
	if content == nil {
		return os.Unsetenv(name)
	}
	return os.Setenv(name, *content)
}

type setEnvArgs struct {
	Environ *value.Dict `arg:"environ,required" help:"The variables, each with text or False."`
	options
}

func setEnv(call *module.Call, args setEnvArgs) (any, error) {
	resolved, err := args.resolve(call, args.Environ)
	if err != nil {
		return nil, err
	}
	return resolved, args.set(call, resolved)
}

func setValue(call *module.Call, args struct {
	Key         string   `arg:"key,required" help:"The variable."`
	Value       any      `arg:"val,required" help:"Text, or False to empty it."`
	FalseUnsets bool     `arg:"false_unsets" help:"Let False remove the variable."`
	_           struct{} `ignored:"permanent"`
}) (any, error) {
	_, err := setEnv(call, setEnvArgs{
		Environ: value.DictOf(args.Key, args.Value), options: options{FalseUnsets: args.FalseUnsets},
	})
	return lookUp(call, args.Key, nil), err
}

func planSetEnv(step *state.Step, args struct {
	Name  string `arg:"name,required" help:"The variable, unless value is a mapping."`
	Value any    `arg:"value,required" help:"Text, False, or a mapping of variables to either."`
	options
}) (state.Plan, error) {
	wanted, ok := args.Value.(*value.Dict)
	if !ok {
		wanted = value.DictOf(args.Name, args.Value)
	}
	resolved, err := args.resolve(step.Call, wanted)
	if err != nil {
		return state.Plan{}, err
	}
	changes := value.NewDict()
	for name, content := range resolved.All() {
		if lookUp(step.Call, value.Str(name), nil) != content {
			changes.Set(name, content)
		}
	}
	if changes.Len() == 0 {
		return state.Plan{Comment: "Environ values were already set with the correct values"}, nil
	}
	if step.DryRun() {
		// Salt's dry run of this one state says True, and not None.
		return state.Plan{
			Result: &state.Result{Verdict: state.Succeeded, Comment: "Environ values will be changed", Changes: changes},
		}, nil
	}
	return state.Plan{Apply: func() (state.Outcome, error) {
		return state.Outcome{Comment: "Environ values were set", Changes: resolved}, args.set(step.Call, resolved)
	}}, nil
}
