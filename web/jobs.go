package web

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/brine-sh/brine/store"
)

var jobStatuses = []string{store.JobFailed, store.JobWaiting, store.JobRunning, store.JobSucceeded, store.JobCancelled}

type jobsPage struct {
	Jobs           []jobRow
	Older          string
	Runs, Filtered bool
	Statuses       []string
	Time           timeFilter
}

func (v *visit) jobs() error { return v.listJobs("Jobs", "jobs", false) }

func (v *visit) runs() error { return v.listJobs("Runs", "runs", true) }

func (v *visit) listJobs(title, section string, runs bool) error {
	status, statusErr := v.choice("status", jobStatuses)
	within, timeErr := v.timeFilter()
	if err := cmp.Or(statusErr, timeErr); err != nil {
		return err
	}
	search := store.JobSearch{
		Status: status, Function: v.param("function"), User: v.param("user"), Agent: v.param("agent"),
		Since: within.from, Until: within.to, Before: v.param("before"),
	}
	shown := jobsPage{Runs: runs, Filtered: search != store.JobSearch{}, Statuses: jobStatuses, Time: within}
	// Whoever names a function or an agent wants all of its jobs.
	search.Routine = v.param("all") != "" || search.Function != "" || search.Agent != ""
	search.Runs, search.Limit = runs, pageSize
	found, err := v.searchJobs(search)
	if err != nil {
		return err
	}
	shown.Jobs = found.Jobs
	if found.Next != "" {
		shown.Older = v.with("before", found.Next)
	}
	return v.show(page{Template: "jobs", Title: title, Section: section, Refresh: usualRefresh, Data: shown})
}

// choice reads a parameter that is one of some values, or "".
func (v *visit) choice(name string, values []string) (string, error) {
	if chosen := v.param(name); chosen == "" || slices.Contains(values, chosen) {
		return chosen, nil
	}
	return "", refusal(http.StatusBadRequest, "'%s' must be one of %s.", name, strings.Join(values, ", "))
}
