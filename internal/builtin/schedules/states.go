package schedules

import (
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/host/state"
)

// States returns the schedule states.
func States() []*state.Function {
	return []*state.Function{
		state.Declare(decl.Doc{
			Name: "schedule.present", Summary: "Keep a job in the agent's schedule.", Example: exampleItem,
		}, present),
		state.Declare(decl.Doc{
			Name: "schedule.absent", Summary: "Keep a job out of the schedule.", Example: exampleName,
		}, absent),
		state.Declare(decl.Doc{
			Name: "schedule.enabled", Summary: "Keep a scheduled job enabled.", Example: exampleName,
		}, keepSwitched(true)),
		state.Declare(decl.Doc{
			Name: "schedule.disabled", Summary: "Keep a scheduled job disabled.", Example: exampleName,
		}, keepSwitched(false)),
	}
}

func (c change) plan(step *state.Step, view control.View, persist bool, did string) (state.Plan, error) {
	edit, err := table.Plan(view, c.name, c.entry, persist)
	return state.Plan{Comment: c.would, Changes: c.changes, Apply: func() (state.Outcome, error) {
		if err := edit.Apply(step.Call); err != nil {
			return state.Outcome{}, err
		}
		return state.Outcome{Comment: did, Changes: c.changes}, nil
	}}, err
}

func present(step *state.Step, args itemArgs) (state.Plan, error) {
	view, err := table.Read(step.Call)
	if err != nil {
		return state.Plan{}, err
	}
	old := view.All().GetDict(args.Name)
	item, err := args.replacing(step.Call, old)
	switch {
	case err != nil:
		return state.Plan{}, err
	case old == nil:
		return addition(args.Name, item).plan(step, view, args.Persist, "Adding new job "+args.Name+" to schedule")
	case value.Equal(old, item):
		return state.Plan{Comment: "Job " + args.Name + " in correct state"}, nil
	}
	return modification(args.Name, old, item).plan(step, view, args.Persist, "Modifying job "+args.Name+" in schedule")
}

type stateArgs struct {
	nameArgs
	editArgs
	_ struct{} `unknown:"warn"`
}

func (a stateArgs) missing() state.Plan {
	return state.Plan{Comment: "Job " + a.Name + " not present in schedule"}
}

func absent(step *state.Step, args stateArgs) (state.Plan, error) {
	view, err := table.Read(step.Call)
	if err != nil || !view.All().Has(args.Name) {
		return args.missing(), err
	}
	return removal(args.Name).plan(step, view, args.Persist, "Removed job "+args.Name+" from schedule")
}

func keepSwitched(on bool) func(*state.Step, stateArgs) (state.Plan, error) {
	return func(step *state.Step, args stateArgs) (state.Plan, error) {
		view, err := table.Read(step.Call)
		item := view.All().GetDict(args.Name)
		if err != nil || item == nil {
			return args.missing(), err
		}
		participle, past := control.SwitchWords(on)
		if isEnabled(item) == on {
			return state.Plan{Comment: "Job " + args.Name + " is already " + participle}, nil
		}
		return switching(args.Name, item, on).plan(step, view, args.Persist, past+" job "+args.Name+" from schedule")
	}
}
