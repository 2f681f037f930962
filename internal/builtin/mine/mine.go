// Package mine shares the results of an agent's functions with other agents, through the server.
package mine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// Functions returns the mine functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "mine.get",
			Summary: "Return what the targeted agents have put in the mine: by agent, " +
				"or for several names by name and then by agent.",
			Example: "{tgt: 'web*', fun: network.ip_addrs}",
		}, get),
		module.Declare(decl.Doc{
			Name:    "mine.send",
			Summary: "Run one function, and put its result in the mine.",
			Example: "{name: addresses, mine_function: network.ip_addrs, allow_tgt: 'lb*'}",
		}, send),
		module.Declare(decl.Doc{
			Name:    "mine.update",
			Summary: "Run the mine_functions, and put their results in the mine. One that fails does not hold back the others.",
			Example: "{clear: true}",
		}, update),
		module.Declare(decl.Doc{
			Name: "mine.delete", Summary: "Take one name out of this agent's mine.", Example: "{fun: addresses}",
		}, remove),
		module.Declare(decl.Doc{Name: "mine.flush", Summary: "Empty this agent's mine."}, flush),
		module.Declare(decl.Doc{
			Name: "mine.valid", Summary: "Return the mine_functions whose function exists here.",
		}, valid),
	}
}

type getArgs struct {
	Target     any    `arg:"tgt,required" help:"Which agents."`
	Function   any    `arg:"fun,required" help:"A name in the mine, or several as a list or with commas."`
	TargetType string `arg:"tgt_type" alias:"expr_form" default:"glob" help:"How to read the target."`
	Exclude    bool   `arg:"exclude_minion" help:"Leave this agent out."`
}

func get(call *module.Call, args getArgs) (any, error) {
	return Arrange(args.Function, func(names []string) (*value.Dict, error) {
		query := wire.MineQuery{Target: value.Box{V: args.Target}, TargetType: args.TargetType, Functions: names}
		found, err := storeOf(call).MineGet(call.Context, query)
		if err != nil {
			return nil, fmt.Errorf("cannot read the mine: %w", err)
		}
		if args.Exclude {
			found.Delete(call.Host.ID)
		}
		return found, nil
	})
}

// Arrange gives mine.get's result: by agent for one name, and for several by name and then by agent. Read returns
// {agent: {name: value}}.
func Arrange(wanted any, read func(names []string) (*value.Dict, error)) (any, error) {
	names, byName := value.Strings(wanted), true
	if text, ok := value.AsString(wanted); ok {
		names = slices.Compact(slices.Sorted(strings.SplitSeq(text, ",")))
		byName = len(names) > 1
	}
	found, err := read(names)
	if err != nil {
		return nil, err
	}
	result := value.NewDict()
	for _, name := range names {
		byAgent := value.NewDict()
		for _, id := range found.Keys() {
			if item, ok := found.GetDict(id).Lookup(name); ok {
				byAgent.Set(id, item)
			}
		}
		if !byName {
			return value.MarkFrom(value.FromMachine, byAgent), nil
		}
		if byAgent.Len() > 0 {
			result.Set(name, value.MarkFrom(value.FromMachine, byAgent))
		}
	}
	return result, nil
}

type sendArgs struct {
	Name   string      `arg:"name,required" alias:"func" help:"The name in the mine, and the function unless mine_function names one."`
	Args   []any       `arg:"args,rest" help:"The function's arguments."`
	Kwargs *value.Dict `arg:"kwargs,extra" help:"The function's keywords; also mine_function, and allow_tgt with allow_tgt_type for who may read."`
}

func send(call *module.Call, args sendArgs) (any, error) {
	entry, err := define(args.Name, args.Args, args.Kwargs.Clone()).run(call)
	if err != nil {
		return nil, err
	}
	return set(call, wire.MineUpdate{Set: []wire.MineEntry{entry}})
}

type updateArgs struct {
	Clear     bool `arg:"clear" help:"Drop all else that this agent has in the mine."`
	Functions any  `arg:"mine_functions" help:"A mapping or a list of names, to use in place of the configured ones."`
}

func update(call *module.Call, args updateArgs) (any, error) {
	definitions, err := definitionsOf(call, args.Functions)
	if err != nil || len(definitions) == 0 && !args.Clear {
		return nil, err
	}
	change := wire.MineUpdate{Clear: args.Clear}
	var failures []error
	for _, definition := range definitions {
		if entry, err := definition.run(call); err != nil {
			failures = append(failures, err)
		} else {
			change.Set = append(change.Set, entry)
		}
	}
	_, err = set(call, change)
	return true, errors.Join(append(failures, err)...)
}

type deleteArgs struct {
	Name string `arg:"fun,required" help:"The name in the mine."`
}

func remove(call *module.Call, args deleteArgs) (any, error) {
	return set(call, wire.MineUpdate{Delete: []string{args.Name}})
}

func flush(call *module.Call, _ module.NoArgs) (any, error) {
	return set(call, wire.MineUpdate{Clear: true})
}

func set(call *module.Call, change wire.MineUpdate) (any, error) {
	for _, entry := range change.Set {
		change.Secrets = append(change.Secrets, call.Host.Secrets.Fingerprints(entry.Value.V)...)
	}
	if err := storeOf(call).MineSet(call.Context, change); err != nil {
		return nil, fmt.Errorf("cannot change the mine: %w", err)
	}
	return true, nil
}

func valid(call *module.Call, _ module.NoArgs) (any, error) {
	definitions, err := definitionsOf(call, nil)
	if err != nil || len(definitions) == 0 {
		return nil, err
	}
	usable := value.NewDict()
	for _, definition := range definitions {
		if _, err := call.Host.Functions.Resolve(call, definition.function); err == nil {
			usable.Set(definition.name, definition.describe())
		}
	}
	return usable, nil
}
