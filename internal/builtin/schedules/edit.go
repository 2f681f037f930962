package schedules

import (
	"cmp"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/host/schedule"
	"github.com/brine-sh/brine/internal/lang/module"
)

type testArgs struct {
	Test bool `arg:"test,keyword" help:"Only say what would be done."`
}

// change is one edit, with the words in which functions and states report it.
type change struct {
	name       string
	entry      any
	changes    *value.Dict
	would, did string
}

func addition(name string, item *value.Dict) change {
	return change{
		name, item, value.DictOf(name, "added"), "Job: " + name + " would be added to schedule.",
		"Added job: " + name + " to schedule.",
	}
}

func modification(name string, old, item *value.Dict) change {
	return change{
		name, item, value.DictOf(name, value.DictOf("old", old, "new", item)),
		"Job: " + name + " would be modified in schedule.", "Modified job: " + name + " in schedule.",
	}
}

func removal(name string) change {
	return change{
		name, nil, value.DictOf(name, "removed"), "Job: " + name + " would be deleted from schedule.",
		"Deleted Job " + name + " from schedule.",
	}
}

func switching(name string, item *value.Dict, on bool) change {
	participle, past := control.SwitchWords(on)
	return change{
		name, withEnabled(item, on), value.DictOf(name, participle),
		"Job: " + name + " would be " + participle + " in schedule.", past + " Job " + name + " in schedule.",
	}
}

// carryOut makes the change, and answers as Salt's functions do.
func (c change) carryOut(call *module.Call, view control.View, persist, test bool) *value.Dict {
	edit, err := table.Plan(view, c.name, c.entry, persist)
	if err == nil && test {
		return verdict(true, "%s", c.would)
	}
	if err == nil {
		err = edit.Apply(call)
	}
	if err != nil {
		return verdict(false, "%v", err)
	}
	return value.DictOf("comment", c.did, "result", true, "changes", c.changes)
}

type defineArgs struct {
	itemArgs
	testArgs
}

func add(call *module.Call, args defineArgs) (any, error) {
	view, err := table.Read(call)
	if err != nil {
		return nil, err
	}
	if view.All().Has(args.Name) {
		return verdict(false, "Job %s already exists in schedule.", args.Name), nil
	}
	item, err := args.build(call)
	if err != nil {
		return verdict(false, "%v", err), nil
	}
	return addition(args.Name, item).carryOut(call, view, args.Persist, args.Test), nil
}

func modify(call *module.Call, args defineArgs) (any, error) {
	view, err := table.Read(call)
	if err != nil {
		return nil, err
	}
	old := view.All().GetDict(args.Name)
	if old == nil {
		return verdict(false, "Job %s does not exist in schedule.", args.Name), nil
	}
	args.Function = cmp.Or(args.Function, old.GetString("function"))
	item, err := args.replacing(call, old)
	if err != nil {
		return verdict(false, "%v", err), nil
	}
	if value.Equal(item, old) {
		return verdict(true, "Job %s in correct state", args.Name), nil
	}
	return modification(args.Name, old, item).carryOut(call, view, args.Persist, args.Test), nil
}

type wholeArgs struct {
	editArgs
	testArgs
}

type jobArgs struct {
	nameArgs
	wholeArgs
}

// findJob reads the schedule. If it has no such job, missing is the answer to give.
func findJob(call *module.Call, name string) (view control.View, item, missing *value.Dict, err error) {
	view, err = table.Read(call)
	if item = view.All().GetDict(name); item == nil {
		missing = verdict(false, "Job %s does not exist.", name)
	}
	return view, item, missing, err
}

func changeExisting(call *module.Call, args jobArgs, decide func(item *value.Dict) change) (any, error) {
	view, err := table.Read(call)
	if err != nil {
		return nil, err
	}
	if !view.All().Has(args.Name) {
		return verdict(false, "Job %s does not exist.", args.Name), nil
	}
	return decide(view.All().GetDict(args.Name)).carryOut(call, view, args.Persist, args.Test), nil
}

func remove(call *module.Call, args jobArgs) (any, error) {
	return changeExisting(call, args, func(*value.Dict) change { return removal(args.Name) })
}

func switchOne(on bool) func(*module.Call, jobArgs) (any, error) {
	return func(call *module.Call, args jobArgs) (any, error) {
		return changeExisting(call, args, func(item *value.Dict) change { return switching(args.Name, item, on) })
	}
}

func switchAll(on bool) func(*module.Call, wholeArgs) (any, error) {
	return func(call *module.Call, args wholeArgs) (any, error) {
		participle, past := control.SwitchWords(on)
		whole := change{
			"enabled", on, value.DictOf("schedule", participle), "Schedule would be " + participle + ".",
			past + " schedule on minion.",
		}
		return whole.carryOut(call, control.View{}, args.Persist, args.Test), nil
	}
}

func purge(call *module.Call, args wholeArgs) (any, error) {
	view, err := table.Read(call)
	if err != nil {
		return nil, err
	}
	comments, changes, result := value.NewList(), value.NewDict(), true
	for _, key := range view.Local.Keys() {
		if name := value.Str(key); !schedule.IsSetting(name) && !strings.HasPrefix(name, "__") {
			one := removal(name).carryOut(call, view, args.Persist, args.Test)
			comments.Append(one.Get("comment"))
			changes.Update(one.GetDict("changes"))
			result = result && one.Get("result") == true
		}
	}
	return value.DictOf("comment", comments, "changes", changes, "result", result), nil
}

func save(call *module.Call, args testArgs) (any, error) {
	if args.Test {
		return verdict(true, "Schedule would be saved."), nil
	}
	return verdict(true, "Schedule (non-pillar items) saved."), table.Save(call.Host)
}
