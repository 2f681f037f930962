package wire

import (
	"time"

	"github.com/brine-sh/brine/internal/data/value"
)

// EventOwnJob is the kind of an event that carries an OwnJob, for the job history. Reactors never see it as it is.
const EventOwnJob = "job"

// OwnJob is a finished job that an agent started by itself: from its schedule, or its startup_states.
type OwnJob struct {
	// JID is the agent's name for the job, which the job's events give as their cause.
	JID      string
	Function string
	Args     *value.List
	Kwargs   *value.Dict
	// Schedule names the schedule's entry, if one started the job, and Metadata is that entry's.
	Schedule string
	Metadata *value.Dict
	Result   Result
	// Unlisted keeps it out of the job history. It is sent only for its surveys.
	Unlisted bool
	// Age is how long ago it ended. The server sets it.
	Age time.Duration
}

// Event returns the event that carries the job. Travelling as one keeps it behind the events that it sent.
func (j OwnJob) Event() Event {
	if j.Unlisted {
		j.Args, j.Kwargs, j.Metadata, j.Result.Return.V = nil, nil, nil, nil
	}
	return Event{ID: "job-" + j.JID, Kind: EventOwnJob, Tag: "job/" + j.JID, Data: value.Box{V: value.DictOf(
		"jid", j.JID, "fun", j.Function, "args", value.NewList(listItems(j.Args)...), "kwargs", j.Kwargs.Clone(),
		"schedule", j.Schedule, "return", j.Result.Return.V, "retcode", j.Result.Retcode, "success", j.Result.Success,
		"out", j.Result.Outputter, "interrupted", j.Result.Interrupted, "truncated", j.Result.Truncated,
		"metadata", j.Metadata.Clone(), "unlisted", j.Unlisted,
	)}, Secrets: j.Result.Secrets, Surveys: j.Result.Surveys}
}

// OwnJobOf reads the job out of an event of the kind EventOwnJob.
func OwnJobOf(event Event) OwnJob {
	data, _ := event.Data.V.(*value.Dict)
	retcode, _ := data.Get("retcode").(int)
	return OwnJob{
		JID:      data.GetString("jid"),
		Function: data.GetString("fun"),
		Args:     value.NewList(value.Listify(data.Get("args"))...),
		Kwargs:   data.GetDict("kwargs").Clone(),
		Schedule: data.GetString("schedule"),
		Metadata: data.GetDict("metadata"),
		Unlisted: value.Truth(data.Get("unlisted")),
		Age:      event.Waited(),
		Result: Result{
			Return:      value.Box{V: data.Get("return")},
			Retcode:     retcode,
			Success:     value.Truth(data.Get("success")),
			Outputter:   data.GetString("out"),
			Interrupted: value.Truth(data.Get("interrupted")),
			Truncated:   value.Truth(data.Get("truncated")),
			Surveys:     event.Surveys,
		},
	}
}

// Waited is the event's Age, within reason.
func (e Event) Waited() time.Duration {
	// An age beyond this is a broken clock, and must not overflow a duration.
	const oldest = 10 * 365 * 24 * time.Hour
	return time.Duration(max(0, min(e.Age, oldest.Seconds())) * float64(time.Second))
}

func listItems(list *value.List) []any {
	if list == nil {
		return nil
	}
	return list.Items
}
