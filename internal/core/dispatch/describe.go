package dispatch

import (
	"fmt"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

const saltTimeLayout = "2006, Jan 02 15:04:05.000000"

// Summary describes a job as Salt's job cache lists it, with its Status.
func Summary(job store.Job) *value.Dict {
	function := wire.SaltFunction(job.Function, job.Args)
	if isOnServer(job) {
		function = job.Kind + "." + job.Function
	}
	summary := value.DictOf("Function", function, "Arguments", Arguments(job), "Target", job.Target,
		"Target-type", job.TargetType, "User", job.User, "StartTime", job.CreatedAt.UTC().Format(saltTimeLayout),
		"Status", job.Status)
	if job.Metadata != nil {
		summary.Set("Metadata", job.Metadata)
	}
	if job.CancelledBy != "" {
		summary.Set("CancelledBy", job.CancelledBy)
	}
	if job.RetriedBy != "" {
		summary.Set("RetriedAs", job.RetriedBy)
	}
	return summary
}

// Detail describes a job as Salt's jobs.list_job does, with its Status and each agent's.
func (o Outcome) Detail() *value.Dict {
	agents, results, statuses := value.NewList(), value.NewDict(), value.NewDict()
	for _, task := range o.Tasks {
		agents.Append(task.Agent)
		statuses.Set(task.Agent, task.Status)
		if task.HasResult {
			result := value.DictOf("return", task.Return, "retcode", Retcode(task),
				"success", success(task, task.Succeeded()))
			if task.Outputter != "" {
				result.Set("out", task.Outputter)
			}
			if task.Truncated {
				result.Set("truncated", true)
			}
			results.Set(task.Agent, result)
		}
	}
	detail := value.DictOf("jid", o.Job.JID)
	detail.Update(Summary(o.Job))
	detail.Update(value.DictOf("Minions", agents, "Result", results, "Statuses", statuses))
	if len(o.Job.Missing) > 0 {
		detail.Set("Missing", value.From(o.Job.Missing))
	}
	if o.Job.Ended() {
		detail.Set("EndTime", o.Job.EndedAt.UTC().Format(saltTimeLayout))
	}
	return detail
}

// Returns gives what each agent returned, for those that have.
func (o Outcome) Returns() *value.Dict {
	returns := value.NewDict()
	for _, task := range o.Tasks {
		if task.HasResult {
			returns.Set(task.Agent, task.Return)
		}
	}
	return returns
}

// WhyNoReturn explains, in a sentence, a task that ended without returning.
func WhyNoReturn(task store.Task) string {
	what := "did not return"
	if task.NotRun() {
		what = "was not run"
	}
	return fmt.Sprintf("%s %s (%s): %s", task.Agent, what, task.Status, map[string]string{
		store.TaskExpired:     "it did not take the task in time, and will never start it",
		store.TaskInterrupted: "it stopped while the task ran",
		store.TaskLost:        "it fell silent while the task ran",
		store.TaskCancelled:   "the job was cancelled",
		store.TaskSkipped:     "the task never began",
	}[task.Status])
}

// Cancellation says who cancelled a job, or gives "" for one that was not cancelled.
func Cancellation(job store.Job) string {
	if job.Status != store.JobCancelled {
		return ""
	} else if job.CancelledBy == "" {
		return "Cancelled"
	}
	return "Cancelled by " + job.CancelledBy
}
