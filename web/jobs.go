package web

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/store"
)

var jobStatuses = []string{store.JobFailed, store.JobWaiting, store.JobRunning, store.JobSucceeded, store.JobCancelled}

// stretch is a choice of the filter "last".
type stretch struct {
	Value, Label string
	length       time.Duration
}

var stretches = []stretch{
	{"15m", "last 15 minutes", 15 * time.Minute}, {"1h", "last hour", time.Hour},
	{"6h", "last 6 hours", 6 * time.Hour}, {"24h", "last 24 hours", 24 * time.Hour},
	{"7d", "last 7 days", 7 * 24 * time.Hour},
}

type jobsPage struct {
	Jobs           []jobRow
	Older          string
	Runs, Filtered bool
	Statuses       []string
	Stretches      []stretch
	// Since and Until are the form's values, in UTC. The script puts them into the reader's zone.
	Since, Until string
}

func (v *visit) jobs() error { return v.listJobs("Jobs", "jobs", false) }

func (v *visit) runs() error { return v.listJobs("Runs", "runs", true) }

func (v *visit) listJobs(title, section string, runs bool) error {
	status, statusErr := v.choice("status", jobStatuses)
	since, sinceErr := v.moment("since")
	until, untilErr := v.moment("until")
	recent, lastErr := v.startOfLast()
	if err := cmp.Or(statusErr, sinceErr, untilErr, lastErr); err != nil {
		return err
	}
	search := store.JobSearch{
		Status: status, Function: v.param("function"), User: v.param("user"), Agent: v.param("agent"),
		Since: slices.MaxFunc([]time.Time{since, recent}, time.Time.Compare), Until: until, Before: v.param("before"),
	}
	shown := jobsPage{
		Runs: runs, Filtered: search != store.JobSearch{}, Statuses: jobStatuses, Stretches: stretches,
		Since: formValue(since), Until: formValue(until),
	}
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

const toTheMinute = "2006-01-02T15:04"

// moment reads a parameter that is a time. One with no zone is in UTC, so that an address means the same to everyone.
func (v *visit) moment(name string) (time.Time, error) {
	text := v.param(name)
	if text == "" {
		return time.Time{}, nil
	}
	layouts := []string{toTheMinute, toTheMinute + "Z07:00", toTheMinute + ":05", time.RFC3339, time.DateOnly}
	for _, layout := range layouts {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, refusal(http.StatusBadRequest,
		"'%s' must be a time such as 2026-01-31T14:00, not %.40q.", name, text)
}

func formValue(moment time.Time) string {
	if moment.IsZero() {
		return ""
	}
	return moment.UTC().Format(toTheMinute)
}

func (v *visit) startOfLast() (time.Time, error) {
	var values []string
	for _, each := range stretches {
		if values = append(values, each.Value); each.Value == v.param("last") {
			return time.Now().Add(-each.length), nil
		}
	}
	_, err := v.choice("last", values)
	return time.Time{}, err
}

// choice reads a parameter that is one of some values, or "".
func (v *visit) choice(name string, values []string) (string, error) {
	if chosen := v.param(name); chosen == "" || slices.Contains(values, chosen) {
		return chosen, nil
	}
	return "", refusal(http.StatusBadRequest, "'%s' must be one of %s.", name, strings.Join(values, ", "))
}
