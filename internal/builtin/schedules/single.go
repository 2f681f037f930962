package schedules

import (
	"fmt"
	"slices"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/host/schedule"
	"github.com/brine-sh/brine/internal/lang/module"
)

type formatArg struct {
	Format string `arg:"time_fmt" default:"%Y-%m-%dT%H:%M:%S" help:"The format of the times, as for strftime."`
}

type oneRunArgs struct {
	nameArgs
	Current string `arg:"current_time,required" help:"When the run is to start, as schedule.show_next_fire_time gives it."`
}

type markArgs struct {
	formatArg
	testArgs
	_ struct{} `unknown:"warn"`
}

func skip(call *module.Call, args struct {
	oneRunArgs
	markArgs
}) (any, error) {
	c := change{
		would: "Job: " + args.Name + " would be skipped in schedule.", did: "Added Skip Job " + args.Name + " in schedule.",
	}
	return args.mark(call, c, args.oneRunArgs, "")
}

func postpone(call *module.Call, args struct {
	oneRunArgs
	New string `arg:"new_time,required" help:"When it starts instead."`
	markArgs
}) (any, error) {
	if args.New == "" {
		return verdict(false, "Job new_time is required."), nil
	}
	c := change{
		would: "Job: " + args.Name + " would be postponed in schedule.",
		did:   "Postponed Job " + args.Name + " in schedule.",
	}
	return args.mark(call, c, args.oneRunArgs, args.New)
}

// mark calls off one run, and with instead adds another. That lasts as long as the job itself does.
func (a markArgs) mark(call *module.Call, c change, run oneRunArgs, instead string) (any, error) {
	view, item, missing, err := findJob(call, run.Name)
	switch {
	case err != nil || item == nil:
		return missing, err
	case !isEnabled(item):
		return verdict(false, "Job %s is disabled.", run.Name), nil
	}
	marked := item.Clone()
	skipped, err := a.note(marked, schedule.SkipExplicit, run.Current)
	if err == nil && instead != "" {
		_, err = a.note(marked, schedule.RunExplicit, instead)
	}
	if err != nil {
		return verdict(false, "%v", err), nil
	}
	found, err := mayRunAt(call, run.Name, item, skipped)
	if err != nil {
		return nil, err
	}
	c.name, c.entry, c.changes = run.Name, marked, value.NewDict()
	answer := c.carryOut(call, view, !slices.Contains(view.Unsaved, run.Name),
		a.Test || value.Truth(call.Opts().Get("test")))
	if !found {
		answer.Set("warnings", value.NewList(fmt.Sprintf("No run of %s is planned for %s.", run.Name, run.Current)))
	}
	return answer, nil
}

// note adds a time to one of an entry's lists, from which it drops those that no run can be waiting for.
func (a markArgs) note(item *value.Dict, list, text string) (time.Time, error) {
	const longestSplay = 7 * 24 * time.Hour
	added := value.DictOf("time", text, "time_fmt", a.Format)
	at, err := schedule.ExplicitTime(added, time.Local)
	if err != nil {
		return at, fmt.Errorf("Date string could not be parsed: %w", err) //nolint:staticcheck // Salt's words
	}
	if list == schedule.RunExplicit && at.Before(time.Now()) {
		return at, fmt.Errorf("the new time %s has passed, so the job would not run", text)
	}
	kept := slices.DeleteFunc(slices.Clone(value.Listify(item.Get(list))), func(earlier any) bool {
		other, err := schedule.ExplicitTime(earlier, time.Local)
		return err == nil && (other.Equal(at) || time.Since(other) > longestSplay)
	})
	item.Set(list, value.NewList(append(kept, added)...))
	return at, nil
}

func mayRunAt(call *module.Call, name string, item *value.Dict, at time.Time) (bool, error) {
	entry, err := parse(call, name, item)
	if err != nil {
		return false, err
	}
	reply, err := control.Optional(control.Ask(call, control.Request{Op: control.NextScheduled, Name: name}))
	return time.Since(at) < time.Second && entry.Timing.MayRunAt(at, reply.Time), err
}

func status(call *module.Call, args struct {
	nameArgs
	formatArg
}) (any, error) {
	view, err := table.Read(call)
	item := view.All().GetDict(args.Name)
	if err != nil || item == nil {
		return value.NewDict(), err
	}
	reply, err := control.Ask(call, control.Request{Op: control.NextScheduled, Name: args.Name})
	item = withEnabled(item, isEnabled(item))
	item.Set("name", args.Name)
	note := func(key string, at time.Time) {
		if !at.IsZero() {
			item.Set(key, timefmt.Format(at.Local(), args.Format))
		}
	}
	note("_next_fire_time", reply.Time)
	note("_last_run", reply.Past.Ran)
	note("_skipped_time", reply.Past.Skipped)
	item.Set("_skipped", reply.Past.Reason != "")
	if reply.Past.Reason != "" {
		item.Set("_skip_reason", reply.Past.Reason)
	}
	return item, err
}
