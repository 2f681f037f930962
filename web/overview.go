package web

import (
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

const (
	rowsPerPanel = 6
	// A notification that was given up on shows for this long.
	undeliveredFor = 7 * 24 * time.Hour
)

type overviewPage struct {
	Up, Down         int
	Standings        []statusCount
	DownAgents       []string
	Running, Waiting jobList
	Failures         failures
	PendingKeys      int
	Undelivered      []store.Undelivered
	// Chart counts everyone's work, so it is nil unless the user may read all of that.
	Chart *chart
}

func (v *visit) overview() (err error) {
	var shown overviewPage
	since := time.Now().Truncate(time.Hour).Add(-(chartHours - 1) * time.Hour)
	if err := v.countAgents(&shown); err != nil {
		return err
	}
	for list, search := range map[*jobList]store.JobSearch{
		&shown.Running: {Status: store.JobRunning},
		&shown.Waiting: {Status: store.JobWaiting, Routine: true},
	} {
		search.Limit = rowsPerPanel
		if *list, err = v.searchJobs(search); err != nil {
			return err
		}
	}
	if shown.Failures, err = v.failuresSince(since); err != nil {
		return err
	}
	if shown.Undelivered, err = v.reader.Undelivered(v.ctx, undeliveredFor); err != nil {
		return err
	}
	if counts := v.reader.Counts(); counts != nil {
		if shown.Chart, err = v.chart(counts, since); err != nil {
			return err
		}
	}
	return v.show(page{Template: "overview", Title: "Overview", Section: "overview", Refresh: slowRefresh, Data: shown})
}

func (v *visit) countAgents(shown *overviewPage) error {
	all, err := v.Roster.All(v.ctx)
	if err != nil {
		return err
	}
	if v.may(wire.KindWheel, "key.list_all", nil) {
		shown.PendingKeys = len(slices.DeleteFunc(slices.Clone(all), func(agent *roster.Agent) bool {
			return agent.State != wire.KeyPending
		}))
	}
	standings, err := v.reader.Standings(v.ctx, all)
	if err != nil {
		return err
	}
	shown.Standings = countStandings(standings)
	presences, err := v.reader.Presences(v.ctx)
	for _, agent := range v.reader.Agents(v.ctx, all) {
		if presences[agent.Agent].Online {
			shown.Up++
		} else if shown.Down++; shown.Down <= rowsPerPanel {
			shown.DownAgents = append(shown.DownAgents, agent.Agent)
		}
	}
	return err
}
