package web

import (
	"slices"
	"time"

	"github.com/brine-sh/brine/store"
)

// The overview reads this many ways of failing, of reactions and again of jobs.
const failuresRead = 100

// failure is the latest of the reactions, or of the jobs, that failed in one way.
type failure struct {
	Reaction *store.FailedReaction
	Job      *jobRow
	Times    int
}

type failures struct {
	// First has a panel's worth of reactions and one of jobs, and Folded the rest.
	First, Folded []*failure
	// Cut tells that there are more ways than were read.
	Cut bool
}

func (f *failures) add(each *failure, place int) {
	if place < rowsPerPanel {
		f.First = append(f.First, each)
	} else {
		f.Folded = append(f.Folded, each)
	}
}

func (v *visit) failuresSince(since time.Time) (shown failures, _ error) {
	reactions, cut, err := v.reader.FailedReactions(v.ctx, since, failuresRead)
	if err != nil {
		return shown, err
	}
	for i := range reactions {
		shown.add(&failure{Reaction: &reactions[i], Times: reactions[i].Times}, i)
	}
	failed, cutJobs, err := v.reader.FailedJobs(v.ctx, since, failuresRead)
	if err != nil {
		return shown, err
	}
	shown.Cut = cut || cutJobs
	jobs := make([]store.Job, len(failed))
	for i, each := range failed {
		jobs[i] = each.Job
	}
	rows, err := v.jobRows(jobs, store.JobSearch{})
	// Jobs that differ only in what a row leaves out, such as their pillar, are one row.
	var distinct []*failure
	for i, row := range rows {
		if at := slices.IndexFunc(distinct, func(other *failure) bool { return row.readsAs(*other.Job) }); at >= 0 {
			distinct[at].Times += failed[i].Times
			continue
		}
		each := &failure{Job: &row, Times: failed[i].Times}
		shown.add(each, len(distinct))
		distinct = append(distinct, each)
	}
	return shown, err
}

func (r jobRow) readsAs(other jobRow) bool {
	sameAgent := func(a, b store.AgentOutcome) bool { return a.Agent == b.Agent }
	return r.Function == other.Function && r.User == other.User && r.Failed == other.Failed &&
		targetOf(r.Job) == targetOf(other.Job) && arguments(r.Job) == arguments(other.Job) &&
		slices.EqualFunc(r.Named, other.Named, func(a, b *namedAgents) bool {
			return slices.EqualFunc(a.Agents, b.Agents, sameAgent)
		})
}
