package web

import (
	"cmp"
	"errors"
	"strings"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// jobHead is what the pages of a job and of a run both begin with.
type jobHead struct {
	store.Job
	Arguments                []field
	Cancellation             string
	Retry                    retryWords
	Dry, MayCancel, MayRetry bool
	Live                     liveOutput
}

type jobPage struct {
	jobHead
	outcomes
}

// job shows a job, which is drawn as a run from when it has a plan.
func (v *visit) job() error {
	job, err := v.reader.Job(v.ctx, v.r.PathValue("jid"))
	if err != nil {
		return err
	}
	head := v.headOf(job)
	if head.Live, err = v.liveOutputOf(job); err != nil {
		return err
	}
	if job.Kind == wire.KindRunner {
		if view, err := v.Runs.View(v.ctx, job.JID); err == nil {
			return v.showRun(head, view)
		} else if !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	results, err := v.outcomesOf(job)
	if err != nil {
		return err
	}
	return v.show(page{
		Template: "job", Title: job.Function, Section: "jobs", Refresh: head.refresh(), Data: jobPage{head, results},
	})
}

func (h jobHead) refresh() float64 {
	if h.Ended() {
		return h.Live.refresh
	}
	return cmp.Or(h.Live.refresh, quickRefresh)
}

func (v *visit) headOf(job store.Job) jobHead {
	this := value.DictOf("jid", job.JID)
	return jobHead{
		Job: job, Arguments: argumentFields(job), Dry: isDryRun(job),
		Cancellation: dispatch.Cancellation(job), Retry: retryOfJob(job),
		MayCancel: !job.Ended() && v.may(wire.KindRunner, "jobs.cancel", this),
		MayRetry: (job.Status == store.JobFailed || job.Status == store.JobCancelled) && job.RetriedBy == "" &&
			job.Step == "" &&
			v.may(wire.KindRunner, "jobs.retry", this),
	}
}

func argumentFields(job store.Job) []field {
	all := value.NewDict()
	for i, item := range value.Listify(job.Args) {
		all.Set("argument "+number(i+1), item)
	}
	all.Update(job.Kwargs)
	return (&budget{left: 2 * bytesPerText}).fields(all)
}

func isDryRun(job store.Job) bool {
	return job.Function == "state.test" || job.Kwargs.Get("test") == true && strings.HasPrefix(job.Function, "state.")
}

// downloadResult sends the whole of what one agent returned, or of a run's result.
func (v *visit) downloadResult() error {
	job, err := v.reader.Job(v.ctx, v.r.PathValue("jid"))
	if err != nil {
		return err
	}
	groups, err := v.reader.TaskGroups(v.ctx, job, v.query.Get("agent"))
	if err != nil || len(groups) == 0 {
		return cmp.Or(err, store.ErrNotFound)
	}
	tasks, err := v.reader.TasksByID(v.ctx, job, []int64{groups[0].First})
	if err != nil || len(tasks) == 0 {
		return cmp.Or(err, store.ErrNotFound)
	}
	task := tasks[0]
	switch {
	case !v.wantsText():
		return v.download(job.JID, value.DictOf(task.Agent, task.Return))
	case task.Outputter == "highstate" && targetOf(job) != "":
		return v.sendText(task.Outputter, value.DictOf(task.Agent, task.Return))
	}
	return v.sendText(task.Outputter, task.Return)
}
