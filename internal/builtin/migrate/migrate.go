// Package migrate holds an agent's part of `brine compare`.
package migrate

import (
	"fmt"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Functions returns the migrate functions.
func Functions() []*module.Function {
	return []*module.Function{module.Declare(decl.Doc{
		Name: "migrate.compare", Example: "{grains: [os, osrelease], hash_key: any-text}",
		Summary: "Compile the grains, the pillar and the low state with this host's Salt and with brine, " +
			"and list the differences.",
	}, compareWithSalt)}
}

type compareArgs struct {
	Grains    []string `arg:"grains" help:"The grains to compare."`
	HashKey   string   `arg:"hash_key" help:"The key under which values are hashed. Without one they are shown."`
	SaltEnv   string   `arg:"saltenv" help:"The state environment."`
	PillarEnv string   `arg:"pillarenv" help:"The pillar environment."`
}

// caller runs a function in one of the two systems, and returns plain JSON values.
type caller func(function string, keywords *value.Dict) (any, error)

func compareWithSalt(call *module.Call, args compareArgs) (any, error) {
	salt, err := findSalt(call)
	if err != nil || salt == nil {
		return value.DictOf("has_salt", false), err
	}
	theirs, err := args.compile(salt)
	if err != nil {
		return nil, fmt.Errorf("in Salt, %w", err)
	}
	ours, err := args.compile(func(function string, keywords *value.Dict) (any, error) {
		result, err := call.WithOwnRetcode().Invoke(function, nil, keywords)
		if err != nil {
			return nil, err
		}
		text, err := value.ToJSON(result, value.JSONOptions{AllowNaN: true})
		if err != nil {
			return nil, err
		}
		return value.FromJSON(text)
	})
	if err != nil {
		return nil, fmt.Errorf("in brine, %w", err)
	}
	differences := value.NewList()
	for _, found := range Differences(theirs, ours, Options{Grains: args.Grains, HashKey: args.HashKey}) {
		differences.Append(value.DictOf("place", found.Place, "salt", found.Salt, "brine", found.Brine))
	}
	return value.DictOf("has_salt", true, "states", len(theirs.Chunks), "differences", differences), nil
}

func (a compareArgs) compile(run caller) (compiled Compiled, err error) {
	envs := value.NewDict()
	for name, env := range map[string]string{"saltenv": a.SaltEnv, "pillarenv": a.PillarEnv} {
		if env != "" {
			envs.Set(name, env)
		}
	}
	if compiled.Grains, err = mapping(run, "grains.items", nil); err != nil {
		return compiled, err
	}
	if compiled.Pillar, err = mapping(run, "pillar.items", envs.Clone()); err != nil {
		return compiled, err
	}
	envs.Set("queue", true)
	lowState, err := run("state.show_lowstate", envs)
	if err != nil {
		return compiled, fmt.Errorf("state.show_lowstate failed: %w", err)
	}
	compiled.Chunks = value.Listify(lowState)
	for _, item := range compiled.Chunks {
		if chunk, _ := item.(*value.Dict); !chunk.Has("__id__") {
			return compiled, fmt.Errorf("state.show_lowstate failed: %s", firstLine(value.Str(item)))
		}
	}
	return compiled, nil
}

func mapping(run caller, function string, keywords *value.Dict) (*value.Dict, error) {
	result, err := run(function, keywords)
	if err != nil {
		return nil, fmt.Errorf("%s failed: %w", function, err)
	}
	data, isMapping := result.(*value.Dict)
	if !isMapping {
		return nil, fmt.Errorf("%s failed: %s", function, firstLine(value.Str(result)))
	} else if faults := value.Strings(data.Get("_errors")); len(faults) > 0 {
		return nil, fmt.Errorf("%s failed: %s", function, firstLine(faults[0]))
	}
	return data, nil
}
