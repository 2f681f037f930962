package schedules

import (
	"cmp"
	"fmt"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/schedule"
	"github.com/brine-sh/brine/internal/lang/module"
)

type editArgs struct {
	Persist bool     `arg:"persist,keyword" default:"true" help:"Keep the change across restarts of the agent."`
	_       struct{} `ignored:"offline"`
}

// itemArgs describe a scheduled job, for functions and states alike.
type itemArgs struct {
	Name            string      `arg:"name,required" help:"The job's name."`
	Function        string      `arg:"function,keyword" help:"The function to run."`
	Args            []any       `arg:"job_args,keyword" help:"Its arguments."`
	Kwargs          *value.Dict `arg:"job_kwargs,keyword" help:"Its keywords."`
	Seconds         any         `arg:"seconds,keyword" help:"Seconds between runs; added to minutes, hours and days."`
	Minutes         any         `arg:"minutes,keyword" help:"Minutes between runs."`
	Hours           any         `arg:"hours,keyword" help:"Hours between runs."`
	Days            any         `arg:"days,keyword" help:"Days between runs."`
	Cron            any         `arg:"cron,keyword" help:"When to run, as the five fields of a crontab."`
	When            any         `arg:"when,keyword" help:"A time such as 'Monday 5:00pm', or a list of them."`
	Once            any         `arg:"once,keyword" help:"The date and time of a single run."`
	OnceFormat      any         `arg:"once_fmt,keyword" help:"The strptime format of once."`
	Splay           any         `arg:"splay,keyword" help:"Delay each run by up to this many seconds, or by between start and end."`
	Range           any         `arg:"range,keyword" help:"Run only between start and end, or with invert only outside them."`
	SkipDuringRange any         `arg:"skip_during_range,keyword" help:"Do not run between start and end."`
	RunAfterSkip    any         `arg:"run_after_skip_range,keyword" help:"Run as soon as that range has ended."`
	After           any         `arg:"after,keyword" help:"Do not run before this time."`
	Until           any         `arg:"until,keyword" help:"Do not run from this time on."`
	RunOnStart      any         `arg:"run_on_start,keyword" help:"Also run when the job is loaded."`
	ReturnJob       any         `arg:"return_job,keyword" help:"False keeps the runs out of the job history."`
	Metadata        any         `arg:"metadata,keyword" help:"A mapping, which goes with each run's job and return event."`
	MaxRunning      int         `arg:"maxrunning,keyword" default:"1" help:"How many of its runs may overlap."`
	Enabled         any         `arg:"enabled,keyword" help:"False keeps the job without running it."`
	DryRun          any         `arg:"dry_run,keyword" help:"Keep its times, and start nothing."`
	SkipAt          any         `arg:"skip_explicit,keyword" help:"Single times at which it does not run. Without this, those of schedule.skip_job stay."`
	RunAt           any         `arg:"run_explicit,keyword" help:"Single times at which it runs as well. Without this, those of schedule.postpone_job stay."`
	Returner        any         `arg:"returner,keyword" help:"The returners that get each run's result."`
	ReturnConfig    any         `arg:"return_config,keyword" help:"The prefix of their other settings."`
	ReturnKwargs    any         `arg:"return_kwargs,keyword" help:"Settings for them, for this job alone."`
	editArgs
	_ struct{} `unknown:"warn" ignored:"jid_include"`
}

// build returns the entry as Salt would store it, having checked it.
func (a itemArgs) build(call *module.Call) (*value.Dict, error) {
	if a.Name == "" || schedule.IsSetting(a.Name) {
		return nil, fmt.Errorf("%q cannot name a scheduled job", a.Name)
	}
	if a.Function == "" {
		return nil, fmt.Errorf("the scheduled job %s needs a function", a.Name)
	}
	item := value.DictOf("function", a.Function, "maxrunning", a.MaxRunning, "name", a.Name,
		"enabled", a.Enabled == nil || value.Truth(a.Enabled), "jid_include", true)
	if a.Args != nil {
		item.Set("args", value.NewList(a.Args...))
	}
	if a.Kwargs != nil {
		item.Set("kwargs", a.Kwargs)
	}
	for key, given := range value.DictOf(
		"seconds", a.Seconds, "minutes", a.Minutes, "hours", a.Hours, "days", a.Days, "cron", a.Cron, "when", a.When,
		"once", a.Once, "once_fmt", a.OnceFormat, "splay", a.Splay, "range", a.Range,
		"skip_during_range", a.SkipDuringRange, "run_after_skip_range", a.RunAfterSkip, "after", a.After,
		"until", a.Until, "run_on_start", a.RunOnStart, "return_job", a.ReturnJob, "metadata", a.Metadata,
		"dry_run", a.DryRun, schedule.SkipExplicit, a.SkipAt,
		schedule.RunExplicit, a.RunAt,
		"returner", a.Returner, "return_config", a.ReturnConfig, "return_kwargs", a.ReturnKwargs,
	).All() {
		if given != nil {
			item.Set(key, given)
		}
	}
	_, err := parse(call, a.Name, item)
	return item, err
}

// replacing is build for a job that may exist, whose single times stay unless others are given.
func (a itemArgs) replacing(call *module.Call, old *value.Dict) (*value.Dict, error) {
	a.SkipAt, a.RunAt = cmp.Or(a.SkipAt, old.Get(schedule.SkipExplicit)), cmp.Or(a.RunAt, old.Get(schedule.RunExplicit))
	return a.build(call)
}

func parse(call *module.Call, name string, item *value.Dict) (schedule.Entry, error) {
	pillar, err := call.Pillar()
	if err != nil {
		return schedule.Entry{}, err
	}
	return schedule.ParseEntry(name, item, schedule.EnvironmentOf(call.Grains(), pillar))
}

func isEnabled(item *value.Dict) bool {
	return !item.Has("enabled") || value.Truth(item.Get("enabled"))
}

func withEnabled(item *value.Dict, on bool) *value.Dict {
	item = item.Clone()
	item.Set("enabled", on)
	return item
}
