package web

import (
	"slices"

	"github.com/brine-sh/brine/store"
)

const agentsPerRow = 3

// jobRow is a job in a list.
type jobRow struct {
	store.Job
	// Mark is the job's status, or in a search by agent, the worst outcome of those agents.
	Mark    string
	ByAgent bool
	// Named are the agents that were searched for, or else those that failed.
	Named []*namedAgents
}

// namedAgents are the first of the agents that had one outcome.
type namedAgents struct {
	Outcome string
	Agents  []store.AgentOutcome
	// More tells that there are others, and Others counts them where that is known.
	More   bool
	Others int
}

// jobList is a page of jobs. Next is the cursor of the older ones, if there may be any.
type jobList struct {
	Jobs []jobRow
	Next string
}

func (v *visit) searchJobs(search store.JobSearch) (jobList, error) {
	jobs, next, err := v.reader.SearchJobs(v.ctx, search)
	if err != nil {
		return jobList{}, err
	}
	rows, err := v.jobRows(jobs, search)
	return jobList{rows, next}, err
}

func (v *visit) jobRows(jobs []store.Job, search store.JobSearch) ([]jobRow, error) {
	if len(jobs) == 0 {
		return nil, nil
	}
	outcomes, err := v.reader.AgentOutcomes(v.ctx, jobs, search, agentsPerRow+1)
	rows := make([]jobRow, len(jobs))
	for i, job := range jobs {
		rows[i] = jobRow{Job: job, Mark: job.Status, ByAgent: search.Agent != ""}
		for _, each := range outcomes {
			if each.Listed == job.JID {
				rows[i].name(each)
			}
		}
	}
	return rows, err
}

// name takes the agents in the order of their outcomes, the worst first.
func (r *jobRow) name(agent store.AgentOutcome) {
	if len(r.Named) == 0 || r.Named[len(r.Named)-1].Outcome != agent.Outcome {
		r.Named = append(r.Named, &namedAgents{Outcome: agent.Outcome})
	}
	if r.ByAgent {
		r.Mark = r.Named[0].Outcome
	}
	switch group := r.Named[len(r.Named)-1]; {
	case slices.ContainsFunc(group.Agents, func(other store.AgentOutcome) bool { return other.Agent == agent.Agent }):
	case len(group.Agents) < agentsPerRow:
		group.Agents = append(group.Agents, agent)
	// A cancelled job's count takes in the agents that were stopped, and a run's is not of agents.
	case r.ByAgent || r.Status == store.JobCancelled || agent.JID != r.JID:
		group.More = true
	default:
		group.More, group.Others = true, max(r.Failed-agentsPerRow, 0)
	}
}
