// Package beacons lists and changes an agent's beacons.
package beacons

import (
	"errors"
	"fmt"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/host/beacon"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
)

const table = control.Beacons

// Functions returns the beacons functions.
func Functions() []*module.Function {
	const named, configured = "{name: memusage}", "{name: memusage, beacon_data: [{percent: 90%}, {interval: 60}]}"
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "beacons.list", Summary: "Return the agent's beacons.", Example: "{return_yaml: false}",
		}, list),
		module.Declare(decl.Doc{
			Name: "beacons.list_available", Summary: "Return the kinds of beacon that the agent has.",
		}, listAvailable),
		module.Declare(decl.Doc{
			Name: "beacons.add", Summary: "Start a beacon, until the agent restarts or beacons.save keeps it.",
			Example: configured,
		}, add),
		module.Declare(decl.Doc{
			Name: "beacons.modify", Summary: "Replace a beacon's configuration.", Example: configured,
		}, modify),
		module.Declare(decl.Doc{Name: "beacons.delete", Summary: "Stop a beacon, and remove it.", Example: named}, remove),
		module.Declare(decl.Doc{Name: "beacons.enable_beacon", Summary: "Switch one beacon on.", Example: named},
			switchOne(true)),
		module.Declare(decl.Doc{Name: "beacons.disable_beacon", Summary: "Switch one beacon off.", Example: named},
			switchOne(false)),
		module.Declare(decl.Doc{Name: "beacons.enable", Summary: "Let the beacons run again."}, switchAll(true)),
		module.Declare(decl.Doc{Name: "beacons.disable", Summary: "Stop all beacons."}, switchAll(false)),
		module.Declare(decl.Doc{Name: "beacons.save", Summary: "Keep the changes to beacons across restarts."}, save),
		module.Declare(decl.Doc{Name: "beacons.reset", Summary: "Undo the changes to beacons that were not saved."}, reset),
	}
}

type formatArgs struct {
	YAML bool     `arg:"return_yaml" default:"true" help:"Return YAML text, not data."`
	_    struct{} `unknown:"warn"`
}

func (a formatArgs) show(data any) (any, error) {
	if !a.YAML {
		return data, nil
	}
	return yaml.Dump(value.DictOf("beacons", data), yaml.DumpOptions{Style: yaml.Block})
}

type listArgs struct {
	formatArgs
	Pillar bool `arg:"include_pillar" default:"true" help:"Include the pillar's beacons."`
	Local  bool `arg:"include_opts" default:"true" help:"Include those from the configuration and from functions."`
}

func list(call *module.Call, args listArgs) (any, error) {
	view, err := table.Read(call)
	if err != nil {
		return nil, err
	}
	if !args.Pillar {
		view.Pillar = nil
	}
	if !args.Local {
		view.Local = nil
	}
	return args.show(view.All())
}

func listAvailable(call *module.Call, args formatArgs) (any, error) {
	names, err := beacon.Available(call)
	if err != nil {
		return nil, err
	}
	return args.show(value.From(names))
}

type testArgs struct {
	Test bool     `arg:"test,keyword" help:"Only say what would be done."`
	_    struct{} `unknown:"warn" ignored:"timeout"`
}

type nameArgs struct {
	Name string `arg:"name,required" help:"The beacon's name."`
	testArgs
}

type configureArgs struct {
	nameArgs
	Data any `arg:"beacon_data,required" help:"Its configuration: a list of mappings."`
}

func verdict(result bool, format string, parts ...any) *value.Dict {
	return value.DictOf("comment", fmt.Sprintf(format, parts...), "result", result)
}

// carryOut changes one entry, and answers as Salt's functions do.
func (a testArgs) carryOut(
	call *module.Call, view control.View, name string, entry any, would, did string,
) *value.Dict {
	edit, err := table.Plan(view, name, entry, false)
	if err == nil && a.Test {
		return verdict(true, "%s", would)
	}
	if err == nil {
		err = edit.Apply(call)
	}
	if err != nil {
		return verdict(false, "%v", err)
	}
	return verdict(true, "%s", did)
}

func add(call *module.Call, args configureArgs) (any, error) {
	view, err := table.Read(call)
	if err != nil {
		return nil, err
	}
	if view.All().Has(args.Name) {
		return verdict(true, "Beacon %s is already configured.", args.Name), nil
	}
	if err := beacon.Validate(call, args.Name, args.Data); err != nil {
		return verdict(false, "Beacon %s configuration invalid, not adding.\n%v", args.Name, err), nil
	}
	return args.carryOut(call, view, args.Name, args.Data, "Beacon: "+args.Name+" would be added.",
		"Added beacon: "+args.Name+"."), nil
}

func modify(call *module.Call, args configureArgs) (any, error) {
	view, err := table.Read(call)
	if err != nil {
		return nil, err
	}
	current, exists := view.All().Lookup(args.Name)
	if !exists {
		return verdict(false, "Beacon %s is not configured.", args.Name), nil
	}
	if err := beacon.Validate(call, args.Name, args.Data); err != nil {
		return verdict(false, "Beacon %s configuration invalid, not modifying.\n%v", args.Name, err), nil
	}
	if value.Equal(current, args.Data) {
		return verdict(true, "Job %s in correct state", args.Name), nil
	}
	answer := args.carryOut(call, view, args.Name, args.Data, "Beacon: "+args.Name+" would be modified.",
		"Modified beacon: "+args.Name+".")
	if answer.Get("result") == true {
		answer.Set("changes", difference(current, args.Data))
	}
	return answer, nil
}

func difference(old, updated any) *value.Dict {
	lines := func(written any) (text string) {
		for _, item := range value.Listify(written) {
			text += value.Repr(item) + "\n"
		}
		return text
	}
	return value.DictOf("diff", hostfs.Diff(lines(old), lines(updated)))
}

func remove(call *module.Call, args nameArgs) (any, error) {
	view, err := table.Read(call)
	if err != nil {
		return nil, err
	}
	return args.carryOut(call, view, args.Name, nil, "Beacon: "+args.Name+" would be deleted.",
		"Deleted beacon: "+args.Name+"."), nil
}

// switched returns a configuration with its enabled key set, and whether it was on before.
func switched(written any, on bool) (entry *value.List, wasOn bool, err error) {
	items, err := beacon.Items(written)
	if err != nil {
		return nil, false, err
	}
	return value.NewList(append(beacon.Without(items, "enabled"),
		value.DictOf("enabled", on))...), beacon.Enabled(items), nil
}

func switchOne(on bool) func(*module.Call, nameArgs) (any, error) {
	return func(call *module.Call, args nameArgs) (any, error) {
		view, err := table.Read(call)
		if err != nil {
			return nil, err
		}
		current, exists := view.All().Lookup(args.Name)
		if !exists {
			return verdict(false, "Beacon %s is not currently configured.", args.Name), nil
		}
		entry, _, err := switched(current, on)
		if err != nil {
			return nil, err
		}
		participle, past := control.SwitchWords(on)
		return args.carryOut(call, view, args.Name, entry,
			"Beacon "+args.Name+" would be "+participle+".", past+" beacon "+args.Name+" on minion."), nil
	}
}

func switchAll(on bool) func(*module.Call, testArgs) (any, error) {
	return func(call *module.Call, args testArgs) (any, error) {
		participle, past := control.SwitchWords(on)
		return args.carryOut(call, control.View{}, "enabled", on, "Beacons would be "+participle+".",
			past+" beacons on minion."), nil
	}
}

func save(call *module.Call, args testArgs) (any, error) {
	if args.Test {
		return verdict(true, "Beacons would be saved."), nil
	}
	return verdict(true, "Beacons saved to %s.", table.Path(call.Host)), table.Save(call.Host)
}

func reset(call *module.Call, args testArgs) (any, error) {
	if args.Test {
		return verdict(true, "Beacons would be reset."), nil
	}
	err := table.DropUnsaved(call.Host)
	if err == nil {
		err = control.ReloadTables(call)
	}
	if err != nil && !errors.Is(err, control.ErrNoAgent) {
		return nil, err
	}
	return verdict(true, "Beacon configuration reset."), nil
}
