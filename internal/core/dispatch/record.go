package dispatch

import (
	"context"
	"errors"
	"regexp"
	"sync"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

var jidForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9]{20}$`) })

// Record adds to the history a job that an agent started by itself and has finished. It keeps the agent's jid, by
// which the job's events name their cause, unless that is taken.
func (d *Dispatcher) Record(ctx context.Context, tx *store.Tx, agent string, own wire.OwnJob) error {
	if !jidForm().MatchString(own.JID) {
		own.JID = wire.NewJID()
	}
	if own.Unlisted && d.results != nil {
		return d.results.OnUnlisted(ctx, tx, agent, own)
	}
	job := newJob(Request{
		Kind: wire.KindModule, Function: own.Function, Args: value.Listify(own.Args), Kwargs: own.Kwargs,
		Target: agent, TargetType: target.Glob, Caller: Trusted(agent),
	})
	job.JID, job.Agents = own.JID, []string{agent}
	if own.Schedule != "" {
		job.Metadata = ScheduleMetadata(own.Schedule, own.Metadata)
	}
	if _, err := tx.Job(ctx, own.JID); !errors.Is(err, store.ErrNotFound) {
		job.JID = wire.NewJID()
	}
	if err := tx.InsertJobs([]store.NewJob{job}); err != nil {
		return err
	}
	tasks, err := tx.ClaimAll(ctx, job.JID)
	if err != nil {
		return err
	}
	own.Result.Task = tasks[0]
	return d.StoreResults(ctx, tx, store.TaskResult{Agent: agent, Result: own.Result, Age: own.Age})
}

// ScheduleMetadata is the metadata of a scheduled job: its entry's own, and the entry's name.
func ScheduleMetadata(name string, given *value.Dict) *value.Dict {
	metadata := given.Clone()
	metadata.Set("schedule", name)
	return metadata
}

// scheduleOf names the entry of an agent's own schedule that started a job, if one did. Any caller can give metadata,
// but only such a job is in the agent's name.
func scheduleOf(job store.Job, agent string) string {
	if metadata, ok := job.Metadata.(*value.Dict); ok && job.User == agent && job.Eauth == "" {
		return metadata.GetString("schedule")
	}
	return ""
}
