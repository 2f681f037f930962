package agent

import (
	"context"
	"errors"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/host/schedule"
)

// pillarRetry is how soon a pillar that did not compile is asked for again.
const pillarRetry = 30 * time.Second

// greeted runs before the session's first task, so that startup_states come first in the queue of state runs.
func (a *agent) greeted() {
	if a.client != nil {
		a.log.Info("connected to the server")
	}
	a.loading.Lock()
	a.sessions++
	first := a.sessions == 1
	a.loading.Unlock()
	if first {
		a.applyStartupStates()
	}
	select {
	case a.greetings <- struct{}{}:
	default:
	}
}

func (a *agent) applyStartupStates() {
	switch s := a.settings; s.StartupStates {
	case "":
	case "sls":
		a.startOwn("state.sls", []any{s.SLSList}, nil, control.Own{})
	case "top":
		a.startOwn("state.top", []any{s.TopFile}, nil, control.Own{})
	default:
		a.startOwn("state.highstate", nil, nil, control.Own{})
	}
}

// refreshLoop fetches the pillar after each greeting, and keeps the file cache small.
func (a *agent) refreshLoop(ctx context.Context) {
	daily := time.Tick(24 * time.Hour)
	var retry <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-daily:
			a.pruneCache()
			continue
		case <-a.greetings:
			a.pruneCache()
		case <-retry:
		}
		retry = nil
		if err := a.host.Pillar.Refresh(ctx); err != nil && ctx.Err() == nil {
			a.log.Error("cannot get the pillar, so its beacons, schedule and mine_functions wait", "error", err)
			a.logFault("cannot load the beacons or the schedule", a.reload())
			retry = time.After(pillarRetry)
		}
		a.blackout.markAsked()
		a.activity.freeTimer.Reset(freeMemoryAfter)
	}
}

func (a *agent) pruneCache() {
	if a.client != nil {
		a.client.PruneCache()
	}
}

func (a *agent) onPillarRefreshed(ctx context.Context) error {
	a.loading.Lock()
	pillar, err := a.host.Pillar.Current(ctx) // it has just been compiled, so this does not wait
	if err == nil {
		a.pillar = pillar
		a.logFault("cannot record minion_blackout", a.blackout.follow(pillar))
	}
	a.loading.Unlock()
	a.logFault("cannot load the beacons or the schedule", a.reload())
	return err
}

// reload loads the beacons and, once the server has been reached, the schedule.
func (a *agent) reload() error {
	a.loading.Lock()
	defer a.loading.Unlock()
	beacons, beaconsErr := control.Beacons.ReadWith(a.host, a.pillar)
	if beaconsErr == nil {
		a.beacons.Update(beacons.All())
	}
	jobs, err := control.Schedule.ReadWith(a.host, a.pillar)
	if err == nil && a.sessions > 0 {
		table := jobs.All()
		// Salt leaves its own entries in _schedule.conf; the settings behind them are honoured below.
		for _, name := range []string{
			"__mine_interval", "__update_grains", "__master_alive", "__master_failback", "__ping_master",
		} {
			table.Delete(name)
		}
		entries, faults := schedule.Parse(table, schedule.EnvironmentOf(a.host.Grains.Current(), a.pillar))
		a.logFault("part of the schedule cannot run", faults)
		own, faults := schedule.Parse(a.ownSchedule(), schedule.Environment{})
		a.logFault("part of the schedule cannot run", faults)
		a.scheduler.Update(append(entries, own...))
	}
	return errors.Join(beaconsErr, err)
}

// ownSchedule is what the agent's settings ask for on a timer.
func (a *agent) ownSchedule() *value.Dict {
	table := value.NewDict()
	functions := value.NewList(a.host.Opts.Get("mine_functions"), a.pillar.Get("mine_functions"))
	if a.settings.MineEnabled && a.pillar != nil && (value.Truth(functions.Items[0]) || value.Truth(functions.Items[1])) {
		// An entry that changes starts afresh, so new functions, or a server that has forgotten us, fill the mine at
		// once.
		table.Set("__mine_interval",
			value.DictOf("function", "mine.update", "minutes", a.settings.MineMinutes, "maxrunning", 2,
				"run_on_start", true, "return_job", a.settings.MineRecorded,
				"metadata", value.NewList(functions, a.sessions)))
	}
	if a.settings.GrainsMinutes > 0 {
		table.Set("__update_grains", value.DictOf("function", "saltutil.refresh_grains",
			"minutes", a.settings.GrainsMinutes, "return_job", false))
	}
	return table
}
