package file

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
)

type retentionArgs struct {
	Name     string            `arg:"name,required" help:"The directory that holds the backups."`
	Retain   map[string]string `arg:"retain,required" help:"How many to keep, or all, of most_recent and of first_of_hour, _day, _week, _month and _year."`
	Format   string            `arg:"strptime_format" help:"Read each file's time from its name, and ignore names that do not fit. By default the modification time counts."`
	Timezone string            `arg:"timezone" help:"The zone in which modification times are read, such as UTC."`
}

type dated struct {
	name string
	time time.Time
}

func retentionState() *state.Function {
	return state.Declare(decl.Doc{
		Name:    "file.retention_schedule",
		Summary: "Delete the backups in a directory that a schedule does not keep.",
		Example: "{name: /var/backups/db, retain: {most_recent: 5, first_of_day: 7, first_of_month: all}}",
	}, func(_ *state.Step, args retentionArgs) (state.Plan, error) { return args.plan() })
}

func (a retentionArgs) plan() (state.Plan, error) {
	dir, err := hostfs.Absolute(a.Name)
	if err != nil {
		return state.Plan{}, err
	} else if !hostfs.IsDir(dir) {
		return state.Plan{}, fmt.Errorf("%s is not a directory", dir)
	}
	files, ignored, err := a.list(dir)
	if err != nil {
		return state.Plan{}, err
	}
	kept, err := a.keep(files)
	if err != nil {
		return state.Plan{}, err
	}
	var retained, deleted, paths []string
	for _, file := range files {
		if kept[file.name] {
			retained = append(retained, file.name)
		} else {
			deleted, paths = append(deleted, file.name), append(paths, filepath.Join(dir, file.name))
		}
	}
	removed := fmt.Sprintf("%d backups were removed from %s.", len(deleted), dir)
	if len(deleted) == 0 {
		return nothingToDo("%s", removed)
	}
	outcome := done(removed, "retained", descending(retained), "deleted", descending(deleted), "ignored",
		descending(ignored))
	return pending(fmt.Sprintf("%d backups would have been removed from %s.", len(deleted), dir), outcome.Changes, outcome,
		func() error { return removeAll(paths, value.NewDict()) })
}

func descending(names []string) []string {
	slices.Sort(names)
	slices.Reverse(names)
	return names
}

// list returns the files that have a time, newest first, and the names of the others.
func (a retentionArgs) list(dir string) (files []dated, ignored []string, err error) {
	zone := time.Local
	if a.Timezone != "" {
		if zone, err = time.LoadLocation(a.Timezone); err != nil {
			return nil, nil, err
		}
	}
	entries, err := hostfs.Walk(dir, 1)
	for _, entry := range entries {
		name := entry.Info.Name()
		if a.Format == "" {
			files = append(files, dated{name, entry.Info.ModTime().In(zone)})
		} else if parsed, err := timefmt.Parse(name, a.Format); err == nil {
			files = append(files, dated{name, parsed})
		} else {
			ignored = append(ignored, name)
		}
	}
	slices.SortStableFunc(files, func(a, b dated) int { return b.time.Compare(a.time) })
	return files, ignored, err
}

func (a retentionArgs) keep(files []dated) (map[string]bool, error) {
	periods := map[string]string{
		"most_recent": "%s", "first_of_hour": "%F %H", "first_of_day": "%F", "first_of_week": "%Y %V",
		"first_of_month": "%Y %m", "first_of_year": "%Y",
	}
	kept := map[string]bool{}
	for rule, given := range a.Retain {
		count, err := strconv.Atoi(given)
		if given == "all" {
			count, err = math.MaxInt32, nil
		}
		if err != nil || count < 0 || periods[rule] == "" {
			return nil, fmt.Errorf(
				"'retain' cannot have '%s: %s'; it takes most_recent and first_of_hour, _day, _week, _month and _year, "+
					"each with a number or all", rule, given)
		}
		if rule == "first_of_week" {
			count++ // Salt allows for a week that the new year cuts in two.
		}
		for i := 0; i < len(files) && count > 0; i++ {
			if i+1 == len(files) || rule == "most_recent" ||
				timefmt.Format(files[i].time, periods[rule]) != timefmt.Format(files[i+1].time, periods[rule]) {
				kept[files[i].name] = true
				count--
			}
		}
	}
	return kept, nil
}
