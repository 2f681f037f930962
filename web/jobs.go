package web

import (
	"net/http"
	"time"

	"github.com/brine-sh/brine/store"
)

// jobList is a page of jobs. Next is the cursor of the older ones, if there may be any.
type jobList struct {
	Jobs []store.Job
	Next string
}

type jobsPage struct {
	Jobs           []store.Job
	Older          string
	Runs, Filtered bool
}

func (v *visit) jobs() error { return v.listJobs("Jobs", "jobs", false) }

func (v *visit) runs() error { return v.listJobs("Runs", "runs", true) }

func (v *visit) listJobs(title, section string, runs bool) (err error) {
	search := store.JobSearch{
		Status: v.param("status"), Function: v.param("function"), User: v.param("user"), Agent: v.param("agent"),
	}
	if search.Since, err = v.moment("since"); err != nil {
		return err
	}
	if search.Until, err = v.moment("until"); err != nil {
		return err
	}
	search.Before = v.param("before")
	shown := jobsPage{Runs: runs, Filtered: search != store.JobSearch{}}
	// Whoever names a function or an agent wants all of its jobs.
	search.Routine = v.param("all") != "" || search.Function != "" || search.Agent != ""
	search.Runs, search.Limit = runs, pageSize
	found, next, err := v.reader.SearchJobs(v.ctx, search)
	if err != nil {
		return err
	}
	shown.Jobs = found
	if next != "" {
		shown.Older = v.with("before", next)
	}
	return v.show(page{Template: "jobs", Title: title, Section: section, Refresh: usualRefresh, Data: shown})
}

// moment reads a parameter that is a time in UTC, so that an address means the same to everyone.
func (v *visit) moment(name string) (time.Time, error) {
	text := v.param(name)
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{"2006-01-02T15:04", "2006-01-02T15:04:05", time.RFC3339, time.DateOnly} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, refusal(http.StatusBadRequest,
		"'%s' must be a time such as 2026-01-31T14:00, not %.40q.", name, text)
}
