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
	if shown.Running, err = v.searchJobs(store.JobSearch{Status: store.JobRunning, Limit: rowsPerPanel}); err != nil {
		return err
	}
	if shown.Waiting, err = v.waitingRuns(); err != nil {
		return err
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

// waitingRuns leaves out a nested run whose parent stands for it. It stays if the user may not read that parent.
func (v *visit) waitingRuns() (jobList, error) {
	all, err := v.searchJobs(store.JobSearch{Status: store.JobWaiting, Routine: true, Limit: pageSize})
	outermost := slices.DeleteFunc(slices.Clone(all.Jobs), func(row jobRow) bool {
		return row.Step != "" && slices.ContainsFunc(all.Jobs, func(other jobRow) bool { return other.JID == row.ParentJID })
	})
	if len(outermost) > rowsPerPanel {
		return jobList{outermost[:rowsPerPanel], outermost[rowsPerPanel-1].JID}, err
	}
	return jobList{outermost, all.Next}, err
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
