package dispatch

import (
	"slices"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

func jobTag(job store.Job, last string) string {
	family := map[string]string{wire.KindModule: "job", wire.KindRunner: "run", wire.KindWheel: "wheel"}[job.Kind]
	return "salt/" + family + "/" + job.JID + "/" + last
}

func serverJobData(job store.Job) *value.Dict {
	return value.DictOf("fun", job.Kind+"."+job.Function, "jid", job.JID, "user", job.User,
		"fun_args", returnedArguments(job))
}

// newJobEvent is Salt's announcement of a job.
func newJobEvent(job store.NewJob) store.NewEvent {
	event := store.NewEvent{Tag: jobTag(job.Job, "new"), Origin: store.OriginJob, CauseJID: job.JID}
	if isOnServer(job.Job) {
		event.Data = serverJobData(job.Job)
		return event
	}
	event.Data = value.DictOf("jid", job.JID, "tgt_type", job.TargetType, "tgt", job.Target, "user", job.User,
		"fun", wire.SaltFunction(job.Function, job.Args), "arg", Arguments(job.Job), "minions", job.Agents,
		"missing", job.Missing)
	return event
}

// endEvent is Salt's event for a return. Salt has none for a task that ends in any other way; brine has its own.
func endEvent(job store.Job, task store.Task) store.NewEvent {
	event := store.NewEvent{Origin: store.OriginJob, CauseJID: job.JID, Agent: task.Agent}
	switch {
	case task.Status != store.TaskReturned:
		event.Tag = "brine/job/" + job.JID + "/" + task.Status + "/" + task.Agent
		event.Data = value.DictOf("jid", job.JID, "id", task.Agent, "fun", job.Function, "status", task.Status)
	case isOnServer(job):
		event.Tag, event.Data, event.Agent = jobTag(job, "ret"), serverJobData(job), ""
		event.ReturnOf = &task
		event.Data.Update(value.DictOf("return", task.Return, "success", task.Success))
	default:
		event.Tag, event.ReturnOf = jobTag(job, "ret/"+task.Agent), &task
		event.Data = value.DictOf("cmd", "_return", "id", task.Agent, "success", success(task, task.Success),
			"return", task.Return, "retcode", Retcode(task), "jid", job.JID,
			"fun", wire.SaltFunction(job.Function, job.Args), "fun_args", returnedArguments(job), "user", job.User)
		if task.Outputter != "" {
			event.Data.Set("out", task.Outputter)
		}
		if job.Metadata != nil {
			event.Data.Set("metadata", job.Metadata)
		}
		if name := scheduleOf(job, task.Agent); name != "" {
			event.Data.Set("schedule", name)
		}
	}
	return event
}

// returnedArguments is Salt's fun_args, whose keywords have no __kwarg__.
func returnedArguments(job store.Job) *value.List {
	list := value.NewList(slices.Clone(value.Listify(job.Args))...)
	if job.Kwargs.Len() > 0 {
		list.Append(job.Kwargs)
	}
	return list
}
