package schedule

import (
	"errors"
	"fmt"
	"slices"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

// Entry is one job of a schedule.
type Entry struct {
	Name     string
	Function string
	Args     []any
	Kwargs   *value.Dict
	// Enabled is false if the entry or the whole schedule is disabled.
	Enabled    bool
	MaxRunning int
	// Record is false if its runs stay out of the job history.
	Record bool
	// Metadata goes with each run's job and return event. As in Salt, only a mapping counts.
	Metadata *value.Dict
	// DryRun keeps its times, and starts nothing.
	DryRun bool
	// SkipFunction runs in its place at times that a range or skip_explicit rules out.
	SkipFunction string
	Timing       Timing
	Returners    wire.Returners
	// Written is the entry as given, with what it takes from the schedule's own keys.
	Written *value.Dict
}

type entryFields struct {
	_ struct{} `under:"schedule:NAME"`

	Function   string      `arg:"function,required" alias:"func,fun" help:"The function to run; on a server, the runner."`
	Args       any         `arg:"args" help:"Its arguments."`
	Kwargs     *value.Dict `arg:"kwargs" help:"Its keyword arguments."`
	Enabled    bool        `arg:"enabled" default:"true" help:"With False, the entry is kept and does not run."`
	MaxRunning int         `arg:"maxrunning" default:"1" help:"Skip a run, with a warning, while so many are under way. It counts across servers."`
	Record     bool        `arg:"return_job" default:"true" help:"With False, an agent keeps the runs out of the job history, so nobody is notified of them."`
	DryRun     bool        `arg:"dry_run" help:"Keep the times, and log each run in place of starting it. A server refuses it."`
	_          struct{}    `arg:"metadata" help:"A mapping that goes with each run's job and return event. Its key 'schedule' is the entry's name."`

	Returner     decl.CommaList `arg:"returner" help:"Returners that get each run's result."`
	ReturnConfig string         `arg:"return_config" help:"The prefix of another set of settings for them."`
	ReturnKwargs *value.Dict    `arg:"return_kwargs" help:"Settings for them, for this entry alone."`
}

// IsSetting tells a key that applies to a whole schedule from an entry's name.
func IsSetting(key string) bool {
	return slices.Contains([]string{"enabled", "skip_function", "skip_during_range", "splay"}, key)
}

// Parse reads a whole schedule. It returns the good entries, and an error that names each bad one.
func Parse(table *value.Dict, env Environment) (entries []Entry, err error) {
	for key, written := range table.All() {
		name := value.Str(key)
		if IsSetting(name) {
			continue
		}
		definition, ok := written.(*value.Dict)
		if !ok {
			err = errors.Join(err, fmt.Errorf("the scheduled job %s is not a mapping", name))
			continue
		}
		definition = definition.Clone()
		for _, inherited := range []string{"splay", "skip_during_range"} {
			if table.Has(inherited) && !definition.Has(inherited) {
				definition.Set(inherited, table.Get(inherited))
			}
		}
		entry, entryErr := ParseEntry(name, definition, env)
		if entryErr != nil {
			err = errors.Join(err, entryErr)
			continue
		}
		entry.Enabled = entry.Enabled && (!table.Has("enabled") || value.Truth(table.Get("enabled")))
		entry.SkipFunction = table.GetString("skip_function")
		entries = append(entries, entry)
	}
	return entries, err
}

// ParseEntry reads one entry.
func ParseEntry(name string, written *value.Dict, env Environment) (Entry, error) {
	fields, err := decl.Pick[entryFields](written)
	var timing Timing
	if err == nil {
		timing, err = ParseTiming(written, env)
	}
	if err == nil && fields.MaxRunning < 1 {
		err = errors.New("maxrunning must be at least 1")
	}
	if err != nil {
		return Entry{}, fmt.Errorf("the scheduled job %s: %w", name, err)
	}
	return Entry{
		Name: name, Function: fields.Function, Args: value.Listify(fields.Args), Kwargs: fields.Kwargs,
		Enabled: fields.Enabled, MaxRunning: fields.MaxRunning, Record: fields.Record, DryRun: fields.DryRun,
		Metadata: written.GetDict("metadata"), Timing: timing, Written: written,
		Returners: wire.Returners{Ret: fields.Returner, RetConfig: fields.ReturnConfig, RetKwargs: fields.ReturnKwargs},
	}, nil
}

// EnvironmentOf takes the names of times from an agent's grains and, above those, its pillar.
func EnvironmentOf(grains, pillar *value.Dict) Environment {
	whens := grains.GetDict("whens").Clone()
	whens.Update(pillar.GetDict("whens"))
	return Environment{Whens: whens}
}
