package runner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/store"
)

const (
	exampleJID = "jid: '20260102030405060708'"
	// History is kept far longer than Salt's one day, so a listing is bounded.
	mostListedJobs = 5000
)

type jidArgs struct {
	JID string `arg:"jid,required" help:"The job's id."`

	_ struct{} `unsupported:"ext_source" ignored:"display_progress,outputter"`
}

type lookupArgs struct {
	jidArgs
	Returned bool `arg:"returned" default:"true" help:"Include the agents that returned."`
	Missing  bool `arg:"missing" help:"Include the agents that did not."`
	// Unmask is for the auth.Reader, which masks this runner's result for its caller.
	Unmask bool `arg:"unmask,keyword" help:"Show the secrets in the returns of a job that you started."`
}

type listJobsArgs struct {
	Metadata  *value.Dict `arg:"search_metadata" alias:"metadata" help:"Keep jobs that have any of these metadata."`
	Functions []string    `arg:"search_function" alias:"function" help:"Keep jobs whose function matches any of these globs."`
	Targets   []string    `arg:"search_target" alias:"target" help:"Keep jobs whose target matches any of these globs."`
	Start     moment      `arg:"start_time" help:"Keep jobs that began at or after this UTC time."`
	End       moment      `arg:"end_time" help:"Keep jobs that began at or before this UTC time."`

	_ struct{} `unsupported:"ext_source" ignored:"display_progress,outputter"`
}

type latestJobsArgs struct {
	Count         int  `arg:"count,required" help:"How many jobs to list."`
	FilterFindJob bool `arg:"filter_find_job" default:"true" help:"Leave out saltutil.find_job."`

	_ struct{} `unsupported:"ext_source" ignored:"display_progress,outputter"`
}

func (s *Service) jobsRunners() []*module.Function {
	return []*module.Function{
		module.Declare(doc("jobs.lookup_jid", "Show what each agent returned for a job.", exampleJID), s.lookupJID).
			Order("jid,ext_source,returned,missing,display_progress"),
		module.Declare(doc("jobs.list_job", "Show a job with its results.", exampleJID),
			func(c *module.Call, a jidArgs) (any, error) {
				outcome, err := s.outcome(c, a.JID)
				return outcome.Detail(), err
			}).Order("jid,ext_source,display_progress"),
		module.Declare(doc("jobs.print_job", "Show a job with its results, under its id.", exampleJID),
			func(c *module.Call, a jidArgs) (any, error) {
				outcome, err := s.outcome(c, a.JID)
				return value.DictOf(a.JID, outcome.Detail()), err
			}).Order("jid,ext_source"),
		module.Declare(doc("jobs.exit_success", "Tell for each agent whether a job succeeded there.",
			exampleJID), s.exitSuccess).
			Order("jid,ext_source"),
		module.Declare(doc("jobs.list_jobs", "List the latest 5,000 jobs that pass the filters.",
			"search_function: state.*"), s.listJobs).
			Order("ext_source,outputter,search_metadata,search_function,search_target,start_time,end_time",
				"display_progress"),
		module.Declare(doc("jobs.list_jobs_filter", "List the latest jobs, oldest first.", "count: 50"), s.latestJobs).
			Order("count,filter_find_job,ext_source,outputter,display_progress"),
		module.Declare(doc("jobs.last_run", "Show the latest job that passes the filters.", "function: state.apply"),
			s.lastRun).
			Order("ext_source,outputter,metadata,function,target,display_progress"),
		module.Declare(doc("jobs.active", "List the jobs that have not ended.", ""), s.activeJobs).
			Order("display_progress"),
		module.Declare(doc("jobs.cancel", "Cancel a job: what is queued never starts, and what runs is killed.",
			exampleJID), s.cancelJob),
	}
}

func noSuchJob(jid string, err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("there is no job %s", jid)
	}
	return err
}

func (s *Service) outcome(call *module.Call, jid string) (outcome dispatch.Outcome, err error) {
	if outcome.Job, err = s.Store.Job(call.Context, jid); err == nil {
		outcome.Tasks, err = s.Store.Tasks(call.Context, jid)
	}
	return outcome, noSuchJob(jid, err)
}

func (s *Service) lookupJID(call *module.Call, args lookupArgs) (any, error) {
	outcome, err := s.outcome(call, args.JID)
	returns, outputter := value.NewDict(), ""
	for _, task := range outcome.Tasks {
		if task.HasResult && args.Returned {
			returns.Set(task.Agent, task.Return)
			outputter = max(outputter, task.Outputter)
		} else if !task.HasResult && args.Missing {
			returns.Set(task.Agent, "Minion did not return")
		}
	}
	if outputter != "" {
		return value.DictOf("outputter", outputter, "data", returns), err
	}
	return returns, err
}

func (s *Service) exitSuccess(call *module.Call, args jidArgs) (any, error) {
	outcome, err := s.outcome(call, args.JID)
	verdicts := value.NewDict()
	for _, task := range outcome.Tasks {
		verdicts.Set(task.Agent, task.Succeeded())
	}
	return verdicts, err
}

// newestJobs pages back through the history until it has limit jobs that keep accepts, leaving out the caller's own.
func (s *Service) newestJobs(
	call *module.Call, filter store.JobFilter, limit int, keep func(store.Job) bool,
) (kept []store.Job, err error) {
	for filter.Limit = 500; len(kept) < limit; {
		page, err := s.Store.Jobs(call.Context, filter)
		if err != nil || len(page) == 0 {
			return kept, err
		}
		filter.Before = page[len(page)-1].JID
		kept = append(kept, slices.DeleteFunc(page, func(job store.Job) bool {
			return job.JID == call.Job.JID || !keep(job)
		})...)
	}
	return kept[:max(limit, 0)], nil
}

func (a listJobsArgs) filter() store.JobFilter {
	return store.JobFilter{Since: time.Time(a.Start), Until: time.Time(a.End)}
}

func (a listJobsArgs) keeps(job store.Job) bool {
	anyMatch := func(patterns, texts []string) bool {
		return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
			return slices.ContainsFunc(texts, func(text string) bool { return glob.Match(pattern, text) })
		})
	}
	metadata, _ := job.Metadata.(*value.Dict)
	sharesMetadata := a.Metadata.Len() == 0 || slices.ContainsFunc(a.Metadata.Keys(), func(key any) bool {
		return metadata.Has(key) && value.Equal(metadata.Get(key), a.Metadata.Get(key))
	})
	return sharesMetadata && anyMatch(a.Targets, value.Strings(job.Target)) &&
		anyMatch(a.Functions, []string{dispatch.Summary(job).GetString("Function")})
}

func (s *Service) listJobs(call *module.Call, args listJobsArgs) (any, error) {
	jobs, err := s.newestJobs(call, args.filter(), mostListedJobs, args.keeps)
	listed := value.NewDict()
	for _, job := range slices.Backward(jobs) {
		listed.Set(job.JID, dispatch.Summary(job))
	}
	return listed, err
}

func (s *Service) latestJobs(call *module.Call, args latestJobsArgs) (any, error) {
	jobs, err := s.newestJobs(call, store.JobFilter{}, min(args.Count, mostListedJobs), func(job store.Job) bool {
		return !args.FilterFindJob || job.Function != "saltutil.find_job"
	})
	listed := value.NewList()
	for _, job := range slices.Backward(jobs) {
		summary := dispatch.Summary(job)
		summary.Set("JID", job.JID)
		listed.Append(summary)
	}
	return listed, err
}

func (s *Service) lastRun(call *module.Call, args listJobsArgs) (any, error) {
	jobs, err := s.newestJobs(call, args.filter(), 1, args.keeps)
	if len(jobs) == 0 {
		return false, err
	}
	outcome, err := s.outcome(call, jobs[0].JID)
	return value.DictOf(jobs[0].JID, outcome.Detail()), err
}

func (s *Service) activeJobs(call *module.Call, _ struct {
	_ struct{} `ignored:"display_progress"`
}) (any, error) {
	jobs, err := s.newestJobs(call, store.JobFilter{Open: true}, mostListedJobs, func(store.Job) bool { return true })
	if err != nil {
		return nil, err
	}
	active := value.NewDict()
	for _, job := range slices.Backward(jobs) {
		summary := dispatch.Summary(job)
		summary.Update(value.DictOf("Running", value.NewList(), "Returned", value.NewList()))
		active.Set(job.JID, summary)
	}
	tasks, err := s.Store.TaskStatuses(call.Context, value.Strings(value.Tuple(active.Keys()))...)
	for _, task := range tasks {
		switch summary := active.GetDict(task.JID); task.Status {
		case store.TaskRunning:
			// Salt gives the job's process here. A job has none of its own.
			summary.Get("Running").(*value.List).Append(value.DictOf(task.Agent, nil))
		case store.TaskReturned:
			summary.Get("Returned").(*value.List).Append(task.Agent)
		}
	}
	return active, err
}

func (s *Service) cancelJob(call *module.Call, args jidArgs) (any, error) {
	count, err := s.Dispatcher.Cancel(call.Context, args.JID, call.Job.User)
	if err == nil && count == 0 {
		var job store.Job
		if job, err = s.Store.Job(call.Context, args.JID); err == nil {
			err = fmt.Errorf("the job %s has already ended: %s", args.JID, cmp.Or(dispatch.Cancellation(job), job.Status))
		}
	}
	return value.DictOf("jid", args.JID, "cancelled", count), noSuchJob(args.JID, err)
}

// moment is a time as people and Salt write it.
type moment time.Time

// UnmarshalValue implements decl.Unmarshaler.
func (m *moment) UnmarshalValue(v any) error {
	for _, layout := range []string{
		time.RFC3339, "2006-01-02T15:04:05", time.DateTime, "2006-01-02 15:04", time.DateOnly,
		"2006, Jan 2 15:04:05", "2006, Jan 2 15:04", "2006, Jan 2", "Jan 2 2006 15:04:05", "Jan 2 2006 15:04", "Jan 2 2006",
	} {
		if parsed, err := time.Parse(layout, value.Str(v)); err == nil {
			*m = moment(parsed)
			return nil
		}
	}
	return fmt.Errorf("must be a time such as '2026-01-02 15:04', not %s", value.Repr(v))
}
