// Package timetable runs the server's schedule of runners. Each entry's next turn is in the database, and whoever
// moves it on starts the job in the same commit, so a turn fires once however many servers run.
package timetable

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/schedule"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

const (
	lookEvery = 500 * time.Millisecond
	// A set time that passed longer ago than this, while no server was up, is not made up for.
	mostLate = time.Minute
	// Servers that start within this time of each other share one run_on_start.
	sameStart = 5 * time.Second
)

// Timetable is one server's view of the schedule.
type Timetable struct {
	store      *store.Store
	dispatcher *dispatch.Dispatcher
	log        *slog.Logger

	entries atomic.Pointer[[]schedule.Entry]
	// entered holds the definition that this server last gave each entry. It gives each only once, so that servers
	// whose files differ during a rollout do not keep starting it afresh.
	entered map[string]string
}

// New returns the timetable of a config, or says what is wrong with its schedule.
func New(cfg *config.Config, db *store.Store, dispatcher *dispatch.Dispatcher, log *slog.Logger) (*Timetable, error) {
	t := &Timetable{store: db, dispatcher: dispatcher, log: log}
	return t, t.Configure(cfg)
}

type settings struct {
	_ struct{} `topic:"schedule" by:"both"`

	Schedule *value.Dict `arg:"schedule" help:"Jobs to run on a timer, by name: runners on a server, and functions on an agent. An agent adds those of its pillar. Beside the entries, 'enabled', 'splay' and skip_during_range apply to all of them, and skip_function runs in place of one that a range or skip_explicit rules out."`
	_        struct{}    `arg:"whens" by:"server" help:"Names for times, which an entry's 'when' can use. An agent takes them from its grains and pillar instead."`
}

// Read returns a config's schedule.
func Read(cfg *config.Config) ([]schedule.Entry, error) {
	if !value.Truth(cfg.Opts.Get("schedule")) {
		return nil, nil
	}
	read, err := config.Read[settings](cfg)
	if err != nil {
		return nil, err
	}
	entries, err := schedule.Parse(read.Schedule, schedule.Environment{Whens: cfg.Opts.GetDict("whens")})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cfg.Where("schedule"), err)
	}
	for i, entry := range entries {
		entries[i].Returners = entry.Returners.With(cfg.Opts.Get("schedule_returner"))
		if err := entries[i].Returners.Check(); err != nil {
			return nil, fmt.Errorf("%s: the scheduled job %s: %w", cfg.Where("schedule"), entry.Name, err)
		}
		// Only an agent's scheduler honours these. Ignoring them would run a job that its author asked not to.
		for _, key := range []string{"skip_explicit", "run_explicit", "dry_run"} {
			if value.Truth(entry.Written.Get(key)) {
				return nil, fmt.Errorf("%s: the scheduled job %s: %s is not supported on a server",
					cfg.Where("schedule"), entry.Name, key)
			}
		}
	}
	return entries, nil
}

// Configure puts a config's schedule in force, or else keeps the one that is.
func (t *Timetable) Configure(cfg *config.Config) error {
	entries, err := Read(cfg)
	if err == nil {
		t.entries.Store(&entries)
	}
	return err
}

// Run starts entries as they fall due, until ctx ends.
func (t *Timetable) Run(ctx context.Context) {
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	t.entered = map[string]string{}
	for {
		if err := t.look(ctx); err != nil && ctx.Err() == nil && !store.Unavailable(err) {
			t.log.Error("the schedule cannot be kept", "cause", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (t *Timetable) look(ctx context.Context) error {
	entries := *t.entries.Load()
	if len(entries) == 0 {
		return nil
	}
	turns, now, err := t.store.Turns(ctx)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		var entryErr error
		switch turn := turns[entry.Name]; {
		case t.entered[entry.Name] != definitionOf(entry):
			entryErr = t.enter(ctx, entry, turn, now)
		case entry.Enabled && turn.Start != nil && !turn.Start.After(now):
			entryErr = t.take(ctx, entry, turn, now)
		}
		if !errors.Is(entryErr, store.ErrAlreadySettled) {
			err = errors.Join(err, entryErr)
		}
	}
	return err
}

func definitionOf(entry schedule.Entry) string {
	return store.CleanText(value.Repr(value.Tuple{entry.Enabled, entry.Written}))
}

// enter plans an entry that is new or edited. One that is not keeps its time, so restarts never put it off.
func (t *Timetable) enter(ctx context.Context, entry schedule.Entry, turn store.Turn, now time.Time) error {
	hasCompany, err := t.store.HasCompany(ctx)
	if err != nil {
		return err
	}
	edited := turn.Definition != definitionOf(entry)
	justRan := turn.RanAt != nil && now.Sub(*turn.RanAt) < sameStart
	starts := entry.Enabled && entry.Timing.RunOnStart && (edited || !hasCompany && !justRan)
	if edited {
		turn.Name, turn.Definition = entry.Name, definitionOf(entry)
		plan(&turn, entry, now)
	}
	if starts {
		err = t.save(ctx, turn, &entry, now)
	} else if edited {
		err = t.save(ctx, turn, nil, now)
	}
	if err == nil {
		t.entered[entry.Name] = turn.Definition
	}
	return err
}

func plan(turn *store.Turn, entry schedule.Entry, after time.Time) {
	turn.Due, turn.Start = nil, nil
	if due, ok := entry.Timing.Next(after); ok {
		turn.Due, turn.Start = &due, new(due.Add(entry.Timing.Splay(rand.Float64())))
	}
}

// take moves a turn that is due on to the next, and starts its job unless the entry's limits rule that out.
func (t *Timetable) take(ctx context.Context, entry schedule.Entry, turn store.Turn, now time.Time) error {
	missed := now.Sub(*turn.Start) > mostLate && !entry.Timing.IsInterval()
	// Counting from the due time keeps an interval from drifting.
	plan(&turn, entry, *turn.Due)
	if turn.Due != nil && !turn.Due.After(now) {
		plan(&turn, entry, now)
	}
	switch {
	case missed:
		return t.skip(ctx, turn, "no server was up at its time")
	case entry.Timing.Allows(now):
	case entry.SkipFunction != "" && entry.Timing.Skips(now):
		entry.Function, entry.Args, entry.Kwargs = entry.SkipFunction, nil, nil
	default:
		return t.save(ctx, turn, nil, now)
	}
	return t.save(ctx, turn, &entry, now)
}

// save stores a turn, together with a job for start unless that is nil.
func (t *Timetable) save(ctx context.Context, turn store.Turn, start *schedule.Entry, now time.Time) error {
	if start == nil {
		return t.store.Write(ctx, func(tx *store.Tx) error { return tx.SaveTurn(ctx, turn) })
	}
	if len(turn.Running) >= start.MaxRunning {
		return t.skip(ctx, turn, fmt.Sprintf("it has %d running, which is its maxrunning", len(turn.Running)))
	}
	job, err := t.dispatcher.Prepare(ctx, dispatch.Request{
		Kind: wire.KindRunner, Function: start.Function, Args: start.Args, Kwargs: start.Kwargs,
		Caller: dispatch.Trusted("Schedule"), Metadata: dispatch.ScheduleMetadata(start.Name, start.Metadata),
		Returners: start.Returners,
	})
	if err != nil {
		return t.skip(ctx, turn, err.Error())
	}
	return t.store.Write(ctx, func(tx *store.Tx) error {
		jobs, err := t.dispatcher.Insert(tx, job)
		if err != nil {
			return err
		}
		taken := turn
		taken.RanAt, taken.Running = &now, append([]string{jobs[0].JID}, turn.Running...)
		return tx.SaveTurn(ctx, taken)
	})
}

// skip stores a turn, and says why its job did not start.
func (t *Timetable) skip(ctx context.Context, turn store.Turn, reason string) error {
	err := t.store.Write(ctx, func(tx *store.Tx) error {
		tx.Emit(store.NewEvent{
			Tag: "brine/schedule/skipped", Origin: store.OriginSystem, Data: value.DictOf("name", turn.Name,
				"reason", reason),
		})
		return tx.SaveTurn(ctx, turn)
	})
	if err == nil {
		t.log.Warn("a scheduled run was skipped", "name", turn.Name, "reason", reason)
	}
	return err
}
