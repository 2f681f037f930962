package grains

import (
	"errors"
	"slices"

	"github.com/brine-sh/brine/internal/builtin/lookup"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

func writers() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "grains.setval", Summary: "Save a top-level grain.", Example: "{key: role, val: web}",
		}, setValue),
		module.Declare(decl.Doc{
			Name: "grains.setvals", Summary: "Save several top-level grains.", Example: "{grains: {role: web, tier: prod}}",
		}, setValues),
		module.Declare(decl.Doc{
			Name: "grains.set", Summary: "Save the grain at a path.", Example: "{key: 'site:rack', val: 7}",
		}, set),
		module.Declare(decl.Doc{
			Name: "grains.append", Summary: "Add to a grain that is a list.", Example: "{key: roles, val: cache}",
		}, appendValue),
		module.Declare(decl.Doc{
			Name: "grains.remove", Summary: "Take a value out of a grain that is a list.",
			Example: "{key: roles, val: cache}",
		}, removeValue),
		module.Declare(decl.Doc{
			Name: "grains.delval", Summary: "Set a grain to None, or delete it.", Example: "{key: role}",
		}, deleteValue),
		module.Declare(decl.Doc{Name: "grains.delkey", Summary: "Delete a grain.", Example: "{key: role}"}, deleteKey),
	}
}

type saving struct {
	Destructive   bool `arg:"destructive" help:"Delete a grain whose value is None."`
	RefreshPillar bool `arg:"refresh_pillar" default:"true" help:"Compile the pillar again with the new grains."`
}

func (s saving) save(call *module.Call, grains *value.Dict) (any, error) {
	edit := module.GrainEdit{Set: value.NewDict()}
	for key, item := range grains.All() {
		if item == nil && s.Destructive {
			edit.Delete = append(edit.Delete, key)
		} else {
			edit.Set.Set(key, item)
		}
	}
	_, err := commit(call, s.RefreshPillar, func(*value.Dict) (module.GrainEdit, error) { return edit, nil })
	return grains, err
}

type assignment struct {
	Key   string `arg:"key,required" help:"The grain."`
	Value any    `arg:"val,required" help:"The value."`
}

func setValue(call *module.Call, args struct {
	assignment
	saving
}) (any, error) {
	return args.save(call, value.DictOf(args.Key, args.Value))
}

func setValues(call *module.Call, args struct {
	Grains *value.Dict `arg:"grains,required" help:"The grains, by name."`
	saving
}) (any, error) {
	return args.save(call, args.Grains)
}

type forcing struct {
	Force bool `arg:"force" help:"Also replace a list or a mapping, or put one in a scalar's place."`
}

func set(call *module.Call, args struct {
	Key   string `arg:"key,required" help:"The grain's path."`
	Value any    `arg:"val" default:"" help:"The value."`
	forcing
	Destructive bool `arg:"destructive" help:"Delete the grain if the value is None."`
	lookup.Delimiter
}) (any, error) {
	return report(call, pathOf(args.Key,
		args.Delimiter.Delimiter).setter(placement{args.Value, args.Force, args.Destructive}))
}

func deleteValue(call *module.Call, args struct {
	Key         string `arg:"key,required" help:"The grain's path."`
	Destructive bool   `arg:"destructive" help:"Delete the key too."`
	forcing
}) (any, error) {
	return report(call, pathOf(args.Key, "").setter(placement{force: args.Force, remove: args.Destructive}))
}

func deleteKey(call *module.Call, args struct {
	Key string `arg:"key,required" help:"The grain's path."`
	forcing
}) (any, error) {
	return report(call, pathOf(args.Key, "").setter(placement{force: args.Force, remove: true}))
}

// report answers in the shape of a state's result.
func report(call *module.Call, change editor) (any, error) {
	edit, err := commit(call, true, change)
	if refused, ok := errors.AsType[refusal](err); ok {
		return value.DictOf("comment", refused, "changes", value.NewDict(), "result", false), nil
	}
	comment := ""
	if isEmpty(edit) {
		comment = alreadySet
	}
	return value.DictOf("comment", comment, "changes", changesOf(edit), "result", true), err
}

const alreadySet = "Grain is already set"

func appendValue(call *module.Call, args struct {
	assignment
	Convert bool `arg:"convert" help:"Make a list of a grain that is not one."`
	lookup.Delimiter
}) (any, error) {
	return changeList(call, pathOf(args.Key, args.Delimiter.Delimiter).listEditor(args.Convert,
		func(items []any) ([]any, error) {
			if value.Contains(items, args.Value) {
				return nil, refuse("The val %s was already in the list %s", value.Str(args.Value), args.Key)
			}
			return append(items, members(args.Value)...), nil
		}))
}

func removeValue(call *module.Call, args struct {
	assignment
	lookup.Delimiter
}) (any, error) {
	return changeList(call, pathOf(args.Key, args.Delimiter.Delimiter).listEditor(false, func(items []any) ([]any, error) {
		at := slices.IndexFunc(items, func(item any) bool { return value.Equal(item, args.Value) })
		if at < 0 {
			return nil, refuse("The val %s was not in the list %s", value.Str(args.Value), args.Key)
		}
		return slices.Delete(items, at, at+1), nil
	}))
}

func changeList(call *module.Call, change editor) (any, error) {
	edit, err := commit(call, true, change)
	if refused, ok := errors.AsType[refusal](err); ok {
		return string(refused), nil
	}
	return edit.Set, err
}
