package grains

import (
	"fmt"
	"slices"

	"github.com/brine-sh/brine/internal/builtin/lookup"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

// States returns the grains states.
func States() []*state.Function {
	const listExample = "{name: roles, value: web}"
	return []*state.Function{
		state.Declare(decl.Doc{
			Name: "grains.present", Summary: "Ensure that a grain has a value.", Example: "{name: 'site:rack', value: 7}",
		}, present),
		state.Declare(decl.Doc{
			Name: "grains.absent", Summary: "Ensure that a grain is None, or is gone.",
			Example: "{name: role, destructive: true}",
		}, absent),
		state.Declare(decl.Doc{
			Name: "grains.exists", Summary: "Fail unless a grain exists.", Example: "{name: role}",
		}, exists),
		state.Declare(decl.Doc{
			Name: "grains.append", Summary: "Ensure that an existing list grain holds a value. Only the missing " +
				"values are added.", Example: listExample,
		}, appended),
		state.Declare(decl.Doc{
			Name: "grains.list_present", Summary: "Ensure that a list grain exists and holds values. Only the " +
				"missing values are added.", Example: listExample,
		}, listPresent),
		state.Declare(decl.Doc{
			Name: "grains.list_absent", Summary: "Ensure that a list grain lacks values.", Example: listExample,
		}, listAbsent),
	}
}

type named struct {
	Name string `arg:"name,required" help:"The grain's path."`
	lookup.Delimiter
}

func (n named) path() path { return pathOf(n.Name, n.Delimiter.Delimiter) }

type valued struct {
	named
	Value any `arg:"value,required" help:"The value, or for a list grain one or several."`
}

// planned tries a change on a copy, so that a dry run fails where a real one would. done gets the changed grains.
func planned(
	step *state.Step, change editor, predicted state.Outcome, done func(changed *value.Dict) state.Outcome,
) (state.Plan, error) {
	edit, err := change(step.Grains().DeepCopy())
	if err != nil {
		return state.Plan{}, err
	}
	for _, warning := range shadowed(step.Call, edit) {
		step.Warn(warning)
	}
	return state.Plan{Comment: predicted.Comment, Changes: predicted.Changes, Apply: func() (state.Outcome, error) {
		edit, err := commit(step.Call, true, change)
		if err != nil {
			return state.Outcome{}, err
		}
		return done(changesOf(edit)), nil
	}}, nil
}

func outcome(changes *value.Dict, format string, details ...any) state.Outcome {
	return state.Outcome{Comment: fmt.Sprintf(format, details...), Changes: changes}
}

func always(done state.Outcome) func(*value.Dict) state.Outcome {
	return func(*value.Dict) state.Outcome { return done }
}

func nothingToDo(format string, details ...any) (state.Plan, error) {
	return state.Plan{Comment: fmt.Sprintf(format, details...)}, nil
}

func exists(step *state.Step, args named) (state.Plan, error) {
	if _, ok := args.path().find(step.Grains()); !ok {
		return state.Plan{}, refuse("Grain does not exist")
	}
	return nothingToDo("Grain exists")
}

func present(step *state.Step, args struct {
	valued
	forcing
}) (state.Plan, error) {
	name := args.path().String()
	existing, ok := args.path().find(step.Grains())
	if ok && value.Equal(existing, args.Value) {
		return nothingToDo(alreadySet)
	}
	predicted := outcome(value.DictOf("new", name), "Grain %s is set to be added", name)
	if ok {
		predicted = outcome(value.DictOf("changed", value.DictOf(name, args.Value)), "Grain %s is set to be changed", name)
	}
	return planned(step, args.path().setter(placement{value: args.Value, force: args.Force}), predicted,
		func(changed *value.Dict) state.Outcome {
			return outcome(changed, "Set grain %s to %s", name, value.Str(args.Value))
		})
}

func absent(step *state.Step, args struct {
	named
	Destructive bool `arg:"destructive" help:"Delete the key, instead of setting it to None."`
	forcing
}) (state.Plan, error) {
	name, change := args.path().String(), args.path().setter(placement{force: args.Force, remove: args.Destructive})
	switch existing, ok := args.path().find(step.Grains()); {
	case !ok:
		return nothingToDo("Grain %s does not exist", name)
	case args.Destructive:
		changes := value.DictOf("deleted", name)
		return planned(step, change, outcome(changes, "Grain %s is set to be deleted", name),
			always(outcome(changes, "Grain %s was deleted", name)))
	case existing == nil:
		return nothingToDo(alreadySet)
	}
	changes := value.DictOf("grain", name, "value", nil)
	return planned(step, change, outcome(changes, "Value for grain %s is set to be deleted (None)", name),
		always(outcome(changes, "Value for grain %s was set to None", name)))
}

// split divides the given values into those that a list has and those that it lacks.
func (v valued) split(list any) (held, lacking []any) {
	for _, member := range members(v.Value) {
		if value.Contains(value.Listify(list), member) {
			held = append(held, member)
		} else if !value.Contains(lacking, member) {
			lacking = append(lacking, member)
		}
	}
	return held, lacking
}

func (v valued) adder(convert bool) editor {
	return v.path().listEditor(convert, func(items []any) ([]any, error) {
		_, lacking := v.split(value.Tuple(items))
		return append(items, lacking...), nil
	})
}

func (v valued) isHeldBy(existing any) bool {
	_, isList := value.AsSlice(existing)
	_, lacking := v.split(existing)
	return isList && len(lacking) == 0
}

func appended(step *state.Step, args struct {
	valued
	Convert bool `arg:"convert" help:"Make a list of a grain that is not one."`
}) (state.Plan, error) {
	name, shown := args.path().String(), value.Str(args.Value)
	existing, ok := args.path().find(step.Grains())
	if !ok {
		return state.Plan{}, refuse("Grain %s does not exist", name)
	}
	if args.isHeldBy(existing) {
		return nothingToDo("Value %s is already in the list for grain %s", shown, name)
	}
	changes := value.DictOf("added", args.Value)
	return planned(step, args.adder(args.Convert),
		outcome(changes, "Value %s in grain %s is set to be added", shown, name),
		always(outcome(changes, "Value %s was added to grain %s", shown, name)))
}

func listPresent(step *state.Step, args valued) (state.Plan, error) {
	name, shown := args.path().String(), value.Str(args.Value)
	existing, ok := args.path().find(step.Grains())
	if args.isHeldBy(existing) {
		return nothingToDo("Value %s is already in grain %s", shown, name)
	}
	predicted := outcome(value.DictOf("new", ""), "Grain %s is set to be added", name)
	if ok {
		predicted = outcome(value.DictOf("new", value.Copy(existing)),
			"Value %s is set to be appended to grain %s", shown, name)
	}
	return planned(step, args.adder(existing == nil), predicted, func(changed *value.Dict) state.Outcome {
		return outcome(value.DictOf("new", changed), "Append value %s to grain %s", shown, name)
	})
}

func listAbsent(step *state.Step, args valued) (state.Plan, error) {
	name := args.path().String()
	existing, _ := args.path().find(step.Grains())
	if !value.Truth(existing) {
		return nothingToDo("Grain %s does not exist", name)
	}
	held, _ := args.split(existing)
	if _, isList := value.AsSlice(existing); isList && len(held) == 0 {
		return nothingToDo("Value %s is absent from grain %s", value.Str(args.Value), name)
	}
	change := args.path().listEditor(false, func(items []any) ([]any, error) {
		return slices.DeleteFunc(items, func(item any) bool { return value.Contains(held, item) }), nil
	})
	changes, shown := value.DictOf("deleted", held), value.Str(args.Value)
	return planned(step, change, outcome(changes, "Value %s in grain %s is set to be deleted", shown, name),
		always(outcome(changes, "Value %s was deleted from grain %s", shown, name)))
}
