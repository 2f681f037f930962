package cron

import (
	"github.com/brine-sh/brine/internal/decl"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/value"
)

type commandArg struct {
	Command value.Text `arg:"cmd,required" help:"The command."`
}

type identifierArg struct {
	Identifier string `arg:"identifier" help:"What the job is known by."`
}

func (o owner) change(call *module.Call, change edit) (any, error) {
	result, err := change.run(call, o.User, true)
	return string(result), err
}

// Functions returns the cron functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{Name: "cron.raw_cron", Summary: "Return a user's crontab as text.", Example: "{user: root}"}, func(call *module.Call, args owner) (any, error) {
			return read(call.Context, args.User)
		}),
		module.Declare(decl.Doc{Name: "cron.list_tab", Summary: "Return the parts of a user's crontab.", Example: "{user: root}"}, listTable).Alias("cron.ls"),
		module.Declare(decl.Doc{Name: "cron.set_job", Summary: "Add or change a job, and return new, updated or present.", Example: "{user: root, minute: 0, cmd: backup}"}, func(call *module.Call, args struct {
			owner
			times
			commandArg
			jobDetails
			identifierArg
		}) (any, error) {
			return args.change(call, args.set(call, args.fields(), args.Command, args.Identifier))
		}),
		module.Declare(decl.Doc{Name: "cron.set_special", Summary: "Add or change a job with a schedule such as @daily.", Example: "{user: root, special: '@daily', cmd: backup}"}, func(call *module.Call, args struct {
			owner
			Special string `arg:"special,required" help:"The schedule."`
			commandArg
			jobDetails
			identifierArg
		}) (any, error) {
			return args.change(call, args.set(call, []string{args.Special}, args.Command, args.Identifier))
		}),
		module.Declare(decl.Doc{Name: "cron.rm_job", Summary: "Remove a job, and return removed or absent.", Example: "{user: root, cmd: backup}"}, func(call *module.Call, args struct {
			owner
			commandArg
			Special    string   `arg:"special,keyword" help:"Only if this is its schedule."`
			Identifier string   `arg:"identifier,keyword" help:"What the job is known by."`
			_          struct{} `unsupported:"minute,hour,daymonth,month,dayweek"`
		}) (any, error) {
			return args.change(call, removeJob(args.Command.S, args.Identifier, args.Special))
		}).Alias("cron.rm", "cron.rm_special"),
		module.Declare(decl.Doc{Name: "cron.set_env", Summary: "Set a variable in a user's crontab.", Example: "{user: root, name: MAILTO, value: ops}"}, func(call *module.Call, args struct {
			owner
			variableArgs
		}) (any, error) {
			return args.change(call, setVariable(args.Name, args.Value))
		}),
		module.Declare(decl.Doc{Name: "cron.rm_env", Summary: "Remove a variable from a user's crontab.", Example: "{user: root, name: MAILTO}"}, func(call *module.Call, args struct {
			owner
			variableName
		}) (any, error) {
			return args.change(call, removeVariable(args.Name))
		}),
	}
}

func listTable(call *module.Call, args owner) (any, error) {
	text, err := read(call.Context, args.User)
	t, timed, special, variables := parse(text), value.NewList(), value.NewList(), value.NewList()
	for _, j := range t.jobs {
		described := value.DictOf("identifier", value.OrNone(j.identifier), "cmd", j.command, "comment", value.OrNone(j.comment), "commented", j.disabled)
		if len(j.schedule) == 1 {
			described.Set("spec", j.schedule[0])
			special.Append(described)
			continue
		}
		for i, name := range fieldNames {
			described.Set(name, j.schedule[i])
		}
		timed.Append(described)
	}
	for _, v := range t.variables {
		variables.Append(value.DictOf("name", v.name, "value", v.text))
	}
	return value.DictOf("pre", t.unmanaged, "crons", timed, "special", special, "env", variables), err
}
