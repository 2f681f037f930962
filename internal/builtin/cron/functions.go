package cron

import (
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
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
		module.Declare(decl.Doc{
			Name: "cron.raw_cron", Summary: "Return a user's crontab as text.", Example: "{user: root}",
		}, func(call *module.Call, args owner) (any, error) {
			return read(call.Context, args.User)
		}),
		module.Declare(decl.Doc{
			Name: "cron.list_tab", Summary: "Return the parts of a user's crontab.", Example: "{user: root}",
		}, listTable).Alias("cron.ls"),
		module.Declare(decl.Doc{
			Name: "cron.set_job", Summary: "Add or change a job, and return new, updated or present.",
			Example: "{user: root, minute: 0, cmd: backup}",
		}, func(call *module.Call, args struct {
			owner
			times
			commandArg
			jobDetails
			identifierArg
		}) (any, error) {
			return args.change(call, args.set(call, args.fields(), args.Command, args.Identifier))
		}),
		module.Declare(decl.Doc{
			Name: "cron.set_special", Summary: "Add or change a job with a schedule such as @daily.",
			Example: "{user: root, special: '@daily', cmd: backup}",
		}, func(call *module.Call, args struct {
			owner
			Special string `arg:"special,required" help:"The schedule."`
			commandArg
			jobDetails
			identifierArg
		}) (any, error) {
			return args.change(call, args.set(call, []string{args.Special}, args.Command, args.Identifier))
		}),
		module.Declare(decl.Doc{
			Name: "cron.get_entry", Summary: "Describe one job, or return False.",
			Example: "{user: root, identifier: backup}",
		}, describeJob),
		module.Declare(decl.Doc{
			Name: "cron.rm_job", Summary: "Remove a job, and return removed or absent.",
			Example: "{user: root, cmd: backup}",
		}, removeTimed).Alias("cron.rm"),
		module.Declare(decl.Doc{
			Name: "cron.rm_special", Summary: "Remove a job with a schedule such as @daily.",
			Example: "{user: root, cmd: backup, special: '@daily'}",
		}, func(call *module.Call, args struct {
			owner
			commandArg
			Special string `arg:"special" help:"Only if this is its schedule."`
			identifierArg
		}) (any, error) {
			return args.change(call, removeJob(args.Command.S, args.Identifier, onSchedule(args.Special)))
		}),
		module.Declare(decl.Doc{
			Name: "cron.write_cron_file", Summary: "Replace a user's crontab with a file on the agent.",
			Example: "{user: root, path: /srv/crontab}",
		}, install),
		module.Declare(decl.Doc{
			Name: "cron.set_env", Summary: "Set a variable in a user's crontab.",
			Example: "{user: root, name: MAILTO, value: ops}",
		}, func(call *module.Call, args struct {
			owner
			variableArgs
		}) (any, error) {
			return args.change(call, setVariable(args.Name, args.Value))
		}),
		module.Declare(decl.Doc{
			Name: "cron.rm_env", Summary: "Remove a variable from a user's crontab.", Example: "{user: root, name: MAILTO}",
		}, func(call *module.Call, args struct {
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
		if len(j.schedule) == 1 {
			special.Append(j.describe())
		} else {
			timed.Append(j.describe())
		}
	}
	for _, v := range t.variables {
		variables.Append(value.DictOf("name", v.name, "value", v.text))
	}
	return value.DictOf("pre", t.unmanaged, "crons", timed, "special", special, "env", variables), err
}

func (j job) describe() *value.Dict {
	described := value.DictOf("identifier", value.OrNone(j.identifier), "cmd", j.command,
		"comment", value.OrNone(j.comment), "commented", j.disabled)
	if j.identifier != "" {
		// The identifier's line counts as a comment, if an empty one.
		described.Set("comment", j.comment)
	}
	if len(j.schedule) == 1 {
		described.Set("spec", j.schedule[0])
		return described
	}
	for i, name := range fieldNames {
		described.Set(name, j.schedule[i])
	}
	return described
}

func describeJob(call *module.Call, args struct {
	owner
	identifierArg
	Command string `arg:"cmd" help:"Its command, if there is no identifier to go by."`
}) (any, error) {
	text, err := read(call.Context, args.User)
	for _, j := range parse(text).jobs {
		if args.Identifier != "" && j.identifier == args.Identifier || args.Identifier == "" && j.command == args.Command {
			return j.describe(), err
		}
	}
	return false, err
}

func removeTimed(call *module.Call, args struct {
	owner
	commandArg
	Minute   string `arg:"minute" help:"Only if this is its minute."`
	Hour     string `arg:"hour" help:"Only if this is its hour."`
	DayMonth string `arg:"daymonth" help:"Only if this is its day of the month."`
	Month    string `arg:"month" help:"Only if this is its month."`
	DayWeek  string `arg:"dayweek" help:"Only if this is its day of the week."`
	identifierArg
	Special string `arg:"special,keyword" help:"Only if this is its schedule, in place of the five fields."`
}) (any, error) {
	fits := onSchedule(args.Minute, args.Hour, args.DayMonth, args.Month, args.DayWeek)
	if args.Special != "" {
		fits = onSchedule(args.Special)
	}
	return args.change(call, removeJob(args.Command.S, args.Identifier, fits))
}

func install(call *module.Call, args struct {
	owner
	Path string `arg:"path,required" help:"The file."`
}) (any, error) {
	text, err := readFile(args.Path)
	if err != nil {
		return nil, err
	}
	return true, write(call.Context, args.User, text)
}
