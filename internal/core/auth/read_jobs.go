package auth

import (
	"context"
	"slices"

	"github.com/brine-sh/brine/internal/core/trace"
	"github.com/brine-sh/brine/store"
)

const (
	// A listing reads about this many jobs at most, however few of them the caller may see.
	mostJobsRead = 10_000
	smallestRead = 200
	// A search reads on this many times to fill its page, for a user who may read only some of the history.
	readsPerSearch = 6
	smallestSearch = 50
)

// ListJobs returns the newest jobs that the caller may see, and the cursor of the next page if there may be one.
func (r *Reader) ListJobs(ctx context.Context, filter store.JobFilter) (page []store.Job, next string, err error) {
	wanted := filter.Limit
	filter.Limit = max(wanted+1, smallestRead)
	for read := 0; read < mostJobsRead; read += filter.Limit {
		jobs, err := r.service.store.Jobs(ctx, filter)
		if err != nil {
			return nil, "", err
		}
		visible, err := r.Jobs(ctx, jobs)
		if err != nil {
			return nil, "", err
		}
		if page = append(page, visible...); len(page) > wanted {
			return page[:wanted], page[wanted-1].JID, nil
		}
		if len(jobs) < filter.Limit {
			return page, "", nil
		}
		filter.Before = jobs[len(jobs)-1].JID
	}
	return page, filter.Before, nil
}

// SearchJobs is ListJobs for a search, which may give up early. Its cursor then goes on from there.
func (r *Reader) SearchJobs(ctx context.Context, search store.JobSearch) (page []store.Job, next string, err error) {
	wanted := search.Limit
	if !r.seesAll {
		search.Limit = max(wanted, smallestSearch)
	}
	for range readsPerSearch {
		var found []store.Job
		if found, next, err = r.service.store.SearchJobs(ctx, search); err != nil {
			return nil, "", err
		}
		visible, err := r.Jobs(ctx, found)
		if err != nil {
			return nil, "", err
		}
		page = append(page, visible...)
		if len(page) > wanted {
			return page[:wanted], page[wanted-1].JID, nil
		}
		if len(page) == wanted || len(found) < search.Limit || next == "" {
			break
		}
		search.Before = next
	}
	return page, next, nil
}

// AgentOutcomes is store.AgentOutcomes for jobs that this reader gave.
func (r *Reader) AgentOutcomes(
	ctx context.Context, jobs []store.Job, search store.JobSearch, limit int,
) ([]store.AgentOutcome, error) {
	jids := make([]string, len(jobs))
	for i, job := range jobs {
		jids[i] = job.JID
	}
	return r.service.store.AgentOutcomes(ctx, jids, search, limit)
}

// Tasks returns the tasks of a job that this reader gave, with their results.
func (r *Reader) Tasks(ctx context.Context, job store.Job) ([]store.Task, error) {
	tasks, err := r.service.store.Tasks(ctx, job.JID)
	if job.JID == r.ownJID && !showsHistory(job) {
		return tasks, err
	}
	return masked(ctx, r, tasks, err, maskTask)
}

// TaskGroups returns the tasks of a job that this reader gave, grouped by their results. agent may narrow them.
func (r *Reader) TaskGroups(ctx context.Context, job store.Job, agent string) ([]store.TaskGroup, error) {
	return r.service.store.TaskGroups(ctx, job.JID, agent)
}

// TasksByID is Tasks for some of them.
func (r *Reader) TasksByID(ctx context.Context, job store.Job, ids []int64) ([]store.Task, error) {
	tasks, err := r.service.store.TasksByID(ctx, ids)
	tasks = slices.DeleteFunc(tasks, func(task store.Task) bool { return task.JID != job.JID })
	return masked(ctx, r, tasks, err, maskTask)
}

// LastTask is an agent's latest task of some kind, and its job.
type LastTask struct {
	Task store.Task
	Job  store.Job
}

// LastTasksOf returns each agent's latest call of any of the functions, if the user may read its job.
func (r *Reader) LastTasksOf(ctx context.Context, agents, functions []string) (visible []LastTask, err error) {
	tasks, err := r.service.store.LastTasksOf(ctx, agents, functions)
	tasks, err = masked(ctx, r, tasks, err, maskTask)
	if err != nil {
		return nil, err
	}
	var jids []string
	for _, task := range tasks {
		jids = append(jids, task.JID)
	}
	jobs, err := r.service.store.JobsByJID(ctx, jids)
	if err != nil {
		return nil, err
	}
	jobs, err = r.Jobs(ctx, jobs)
	for _, task := range tasks {
		if at := slices.IndexFunc(jobs, func(job store.Job) bool { return job.JID == task.JID }); at >= 0 {
			visible = append(visible, LastTask{task, jobs[at]})
		}
	}
	return visible, err
}

// Trace returns what the user may see of all that an event or a job caused.
func (r *Reader) Trace(ctx context.Context, id string) (*trace.Trace, error) {
	return trace.Build(ctx, r.service.store, r, id)
}
