package module

import (
	"context"
	"sync"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

type epilogueKey struct{}

type epilogue struct {
	mutex sync.Mutex
	work  []func()
}

// WithEpilogue returns a job's context, and the function to call once the job's result is safe.
func WithEpilogue(ctx context.Context) (_ context.Context, run func()) {
	q := &epilogue{}
	return context.WithValue(ctx, epilogueKey{}, q), func() {
		q.mutex.Lock()
		defer q.mutex.Unlock()
		for _, work := range q.work {
			// A job that was cancelled or cut off has been reported as failed, and must do no more.
			if ctx.Err() == nil {
				work()
			}
		}
	}
}

// AddEpilogue puts work off, and tells whether it could.
func AddEpilogue(ctx context.Context, work func()) bool {
	q, ok := ctx.Value(epilogueKey{}).(*epilogue)
	if ok {
		q.mutex.Lock()
		defer q.mutex.Unlock()
		q.work = append(q.work, work)
	}
	return ok
}

// ReportLateFailure tells of an epilogue that failed. The job's result is gone by then, so it logs the cause, and
// fires salt/minion/ID/SUBJECT_failed.
func (c *Call) ReportLateFailure(subject string, cause error) {
	c.Host.Log.Error("what a job left for its end has failed", "jid", c.Job.JID, "cause", cause)
	if c.Host.Events == nil {
		return
	}
	event := wire.Event{
		Kind: wire.EventSent, Tag: "salt/minion/" + c.Host.ID + "/" + subject + "_failed", CauseJID: c.Job.JID,
		Data: value.Box{V: value.DictOf("error", c.Host.Secrets.Text(cause.Error()))},
	}
	if err := c.Host.Events.Send(context.Background(), event); err != nil {
		c.Host.Log.Error("cannot send an event", "tag", event.Tag, "cause", err)
	}
}
