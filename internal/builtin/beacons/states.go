package beacons

import (
	"fmt"
	"slices"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/beacon"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/host/state"
)

// States returns the beacon states.
func States() []*state.Function {
	const named = "{name: memusage}"
	return []*state.Function{
		state.Declare(decl.Doc{
			Name: "beacon.present", Summary: "Keep a beacon configured as the further arguments say.",
			Example: "{name: memusage, save: true, percent: 90%, interval: 60}",
		}, present),
		state.Declare(decl.Doc{Name: "beacon.absent", Summary: "Keep a beacon removed.", Example: named}, absent),
		state.Declare(decl.Doc{Name: "beacon.enabled", Summary: "Keep a beacon switched on.", Example: named},
			keepSwitched(true)),
		state.Declare(decl.Doc{Name: "beacon.disabled", Summary: "Keep a beacon switched off.", Example: named},
			keepSwitched(false)),
	}
}

type stateArgs struct {
	Name string `arg:"name,required" help:"The beacon's name, which is its kind unless beacon_module names one."`
	Save bool   `arg:"save" help:"Keep the change across restarts of the agent."`
}

type presentArgs struct {
	stateArgs
	Settings *value.Dict `arg:"kwargs,extra" help:"The beacon's settings."`
}

type removalArgs struct {
	stateArgs
	_ struct{} `unknown:"warn"`
}

func (a stateArgs) plan(
	step *state.Step, view control.View, entry any, changes *value.Dict, would, did string,
) (state.Plan, error) {
	edit, err := table.Plan(view, a.Name, entry, a.Save)
	return state.Plan{Comment: would, Changes: changes, Apply: func() (state.Outcome, error) {
		if err := edit.Apply(step.Call); err != nil {
			return state.Outcome{}, err
		}
		return state.Outcome{Comment: did, Changes: changes}, nil
	}}, err
}

func present(step *state.Step, args presentArgs) (state.Plan, error) {
	view, err := table.Read(step.Call)
	if err != nil {
		return state.Plan{}, err
	}
	items, _ := beacon.Items(args.Settings.Clone()) // a mapping is always valid
	wanted := value.NewList(items...)
	if err := beacon.Validate(step.Call, args.Name, wanted); err != nil {
		return state.Plan{}, fmt.Errorf("the beacon %s is invalid: %w", args.Name, err)
	}
	current, exists := view.All().Lookup(args.Name)
	// A beacon.disabled state beside this one must not undo it on every run, nor this one that.
	if currentItems, err := beacon.Items(current); err == nil && !args.Settings.Has("enabled") {
		current = value.NewList(beacon.Without(currentItems, "enabled")...)
	}
	switch {
	case !exists:
		return args.plan(step, view, wanted, value.DictOf(args.Name, "added"), "Beacon: "+args.Name+" would be added.",
			"Adding "+args.Name+" to beacons")
	case !value.Equal(current, wanted):
		return args.plan(step, view, wanted, difference(current, wanted),
			"Beacon: "+args.Name+" would be modified.", "Modifying "+args.Name+" in beacons")
	case args.Save && slices.Contains(view.Unsaved, args.Name):
		return args.plan(step, view, wanted, value.DictOf(args.Name, "saved"), "Beacon "+args.Name+" would be saved",
			"Beacon "+args.Name+" saved")
	}
	return state.Plan{Comment: "Job " + args.Name + " in correct state"}, nil
}

func absent(step *state.Step, args removalArgs) (state.Plan, error) {
	view, err := table.Read(step.Call)
	pending := args.Save && slices.Contains(view.Unsaved, args.Name)
	if err != nil || !view.All().Has(args.Name) && !pending {
		return state.Plan{Comment: args.Name + " not configured in beacons"}, err
	}
	return args.plan(step, view, nil, value.DictOf(args.Name, "removed"), "Beacon: "+args.Name+" would be deleted.",
		"Removed "+args.Name+" from beacons")
}

func keepSwitched(on bool) func(*state.Step, removalArgs) (state.Plan, error) {
	return func(step *state.Step, args removalArgs) (state.Plan, error) {
		view, err := table.Read(step.Call)
		current, exists := view.All().Lookup(args.Name)
		if err != nil || !exists {
			return state.Plan{Comment: args.Name + " not a configured beacon"}, err
		}
		participle, past := control.SwitchWords(on)
		entry, wasOn, err := switched(current, on)
		if err != nil || wasOn == on {
			return state.Plan{Comment: "Beacon " + args.Name + " is already " + participle}, err
		}
		return args.plan(step, view, entry, value.DictOf(args.Name, participle),
			"Beacon "+args.Name+" would be "+participle+".", past+" beacon "+args.Name+".")
	}
}
