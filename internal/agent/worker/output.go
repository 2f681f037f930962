package worker

import (
	"context"
	"time"

	"github.com/brine-sh/brine/internal/host/live"
	"github.com/brine-sh/brine/internal/wire"
)

const (
	// outputLimit bounds one request with live output.
	outputLimit = 30 * time.Second
	// outputLinger is how long the rest of a task's output is offered, after its end, to a server that is away.
	outputLinger = 2 * time.Minute
)

// watch returns a log for a task's progress, and sends that on in the background if the server has asked for it.
func (w *Worker) watch(task wire.Task) (_ *live.Log, end func(cutShort bool)) {
	if task.Live == nil {
		log := live.New(w.options.Secrets, wire.OutputLimit)
		return log, log.Close
	}
	log := live.New(w.options.Secrets, task.Live.Limit)
	ctx, giveUp := context.WithCancel(w.outputContext)
	send := func(ctx context.Context, output wire.Output) (time.Duration, error) {
		ctx, cancel := context.WithTimeout(ctx, outputLimit)
		defer cancel()
		output.Task = task.ID
		terms, err := w.options.Server.Output(ctx, output)
		if refused(err) {
			w.log.Debug("the server takes no live output of a job", "jid", task.JID, "reason", err)
			giveUp()
		}
		return terms.Pause(), err
	}
	w.forwarding.Go(func() {
		defer giveUp()
		log.Forward(ctx, task.Live.Pause(), send)
	})
	return log, func(cutShort bool) {
		log.Close(cutShort)
		linger := time.AfterFunc(outputLinger, giveUp)
		context.AfterFunc(ctx, func() { linger.Stop() })
	}
}
