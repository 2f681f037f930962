// Package schedules lists and changes an agent's scheduled jobs.
package schedules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/host/schedule"
	"github.com/brine-sh/brine/internal/lang/module"
)

const (
	table = control.Schedule

	exampleName   = "{name: nightly}"
	exampleTarget = "{name: nightly, target: web2}"
	exampleItem   = "{name: nightly, function: state.apply, cron: '0 3 * * *', splay: 600}"
)

// Functions returns the schedule functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "schedule.list", Summary: "Return the agent's scheduled jobs.", Example: "{return_yaml: false}",
		}, list).
			Order("show_all,show_disabled,where,return_yaml,offline"),
		module.Declare(decl.Doc{
			Name:    "schedule.is_enabled",
			Summary: "Return one job's definition, or with no name whether the schedule runs.", Example: exampleName,
		}, describe),
		module.Declare(decl.Doc{
			Name: "schedule.show_next_fire_time", Summary: "Return when a job next starts.", Example: exampleName,
		}, nextTime),
		module.Declare(decl.Doc{
			Name: "schedule.run_job", Summary: "Start a scheduled job now.", Example: exampleName,
		}, runNow),
		module.Declare(decl.Doc{
			Name: "schedule.job_status",
			Summary: "Return a job's definition, with its next start and what became of its latest. Of Salt's own " +
				"keys it has _next_fire_time, _last_run, _skipped, _skipped_time and _skip_reason.",
			Example: exampleName,
		}, status),
		module.Declare(decl.Doc{
			Name: "schedule.skip_job", Summary: "Call off one run of a job. Unlike Salt's, it fails for a job from " +
				"the pillar.",
			Example: "{name: nightly, current_time: '2030-01-31T03:00:00'}",
		}, skip),
		module.Declare(decl.Doc{
			Name: "schedule.postpone_job", Summary: "Move one run of a job to another time. Unlike Salt's, it fails " +
				"for a job from the pillar.",
			Example: "{name: nightly, current_time: '2030-01-31T03:00:00', new_time: '2030-01-31T05:00:00'}",
		}, postpone),
		module.Declare(decl.Doc{
			Name: "schedule.copy", Summary: "Add a job to other agents' schedules. Unlike Salt's, it fails if an " +
				"agent refuses or none answers. One that answers late is left out of minions.", Example: exampleTarget,
		}, copyTo),
		module.Declare(decl.Doc{
			Name: "schedule.move", Summary: "Add a job to other agents' schedules, and then delete it here. It fails " +
				"as schedule.copy does, and for a job from the pillar.",
			Example: exampleTarget,
		}, moveTo),
		module.Declare(decl.Doc{
			Name: "schedule.build_schedule_item", Summary: "Return the definition that schedule.add would store.",
			Example: exampleItem,
		},
			func(call *module.Call, args itemArgs) (any, error) { return args.build(call) }),
		module.Declare(decl.Doc{Name: "schedule.add", Summary: "Add a job to the schedule.", Example: exampleItem}, add),
		module.Declare(decl.Doc{
			Name: "schedule.modify", Summary: "Replace a job's definition. Its function stays unless one is given.",
			Example: exampleItem,
		}, modify),
		module.Declare(decl.Doc{
			Name: "schedule.delete", Summary: "Remove a job from the schedule.", Example: exampleName,
		}, remove),
		module.Declare(decl.Doc{Name: "schedule.purge", Summary: "Remove every job but the pillar's."}, purge),
		module.Declare(decl.Doc{Name: "schedule.enable_job", Summary: "Let one job run again.", Example: exampleName},
			switchOne(true)),
		module.Declare(decl.Doc{
			Name: "schedule.disable_job", Summary: "Keep one job from running.", Example: exampleName,
		}, switchOne(false)),
		module.Declare(decl.Doc{Name: "schedule.enable", Summary: "Let the schedule run again."}, switchAll(true)),
		module.Declare(decl.Doc{Name: "schedule.disable", Summary: "Keep all scheduled jobs from running. The mine's " +
			"updates go on: mine_enabled stops those."},
			switchAll(false)),
		module.Declare(decl.Doc{
			Name: "schedule.save", Summary: "Keep the changes that were made with persist=False.",
		}, save),
		module.Declare(decl.Doc{
			Name: "schedule.reload", Summary: "Compile the pillar again, and take up its schedule.",
		}, reload),
	}
}

func verdict(result bool, format string, parts ...any) *value.Dict {
	return value.DictOf("comment", fmt.Sprintf(format, parts...), "result", result, "changes", value.NewDict())
}

type listArgs struct {
	All      bool     `arg:"show_all" help:"Include jobs whose names start with two underscores."`
	Disabled bool     `arg:"show_disabled" default:"true" help:"Include disabled jobs."`
	Where    string   `arg:"where" help:"pillar or opts, to list the jobs from there alone."`
	YAML     bool     `arg:"return_yaml" default:"true" help:"Return YAML text, not data."`
	_        struct{} `ignored:"offline"`
}

func list(call *module.Call, args listArgs) (any, error) {
	view, err := table.Read(call)
	if err != nil {
		return nil, err
	}
	jobs, known := map[string]*value.Dict{"": view.All(), "pillar": view.Pillar, "opts": view.Local}[args.Where]
	if !known {
		return nil, fmt.Errorf("where must be pillar or opts, not %q", args.Where)
	}
	for _, key := range jobs.Keys() {
		name, item := value.Str(key), jobs.GetDict(key)
		switch {
		case schedule.IsSetting(name) || item == nil:
		case strings.HasPrefix(name, "__") && !args.All, !isEnabled(item) && !args.Disabled:
			jobs.Delete(key)
		default:
			item.Set("enabled", isEnabled(item))
			if args.YAML {
				item.Set("saved", view.Local.Has(key) && !slices.Contains(view.Unsaved, name))
			}
		}
	}
	if !args.YAML {
		return jobs, nil
	}
	return yaml.Dump(value.DictOf("schedule", jobs), yaml.DumpOptions{Style: yaml.Block})
}

type describeArgs struct {
	Name string `arg:"name" help:"The job's name."`
}

func describe(call *module.Call, args describeArgs) (any, error) {
	view, err := table.Read(call)
	if args.Name == "" {
		return isEnabled(view.All()), err
	}
	if item := view.All().GetDict(args.Name); item != nil {
		return withEnabled(item, isEnabled(item)), err
	}
	return value.NewDict(), err
}

type nameArgs struct {
	Name string `arg:"name,required" help:"The job's name."`
}

func nextTime(call *module.Call, args nameArgs) (any, error) {
	reply, err := control.Ask(call, control.Request{Op: control.NextScheduled, Name: args.Name})
	if reply.Time.IsZero() {
		return value.DictOf("result", true, "comment", "next fire time not available."), err
	}
	return value.DictOf("result", true, "next_fire_time", reply.Time.Local().Format("2006-01-02T15:04:05")), nil
}

type runArgs struct {
	nameArgs
	Force bool `arg:"force" help:"Run it even if it is disabled."`
}

func runNow(call *module.Call, args runArgs) (any, error) {
	_, item, missing, err := findJob(call, args.Name)
	switch {
	case err != nil || item == nil:
		return missing, err
	case !isEnabled(item) && !args.Force:
		return verdict(true, "Job %s is disabled.", args.Name), nil
	}
	if _, err := control.Ask(call, control.Request{Op: control.RunScheduled, Name: args.Name}); err != nil {
		return verdict(false, "Failed to run job %s on minion: %v", args.Name, err), nil
	}
	return verdict(true, "Scheduling Job %s on minion.", args.Name), nil
}

func reload(call *module.Call, _ module.NoArgs) (any, error) {
	return value.DictOf("comment", []string{"Reloaded schedule from pillar on minion."},
		"result", true), call.Host.Pillar.Refresh(call.Context)
}
