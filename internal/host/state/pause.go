package state

import (
	"github.com/brine-sh/brine/internal/host/pause"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/sls"
)

// awaitMarks waits out a pause before a state. It returns why the state must not start, or "".
func awaitMarks(call *module.Call, chunk *sls.Chunk) string {
	switch killed, err := pause.FolderIn(call.Host.DataDir).Await(call.Context, call.Job.JID, chunk.ID); {
	case killed:
		return pause.NotRun
	case err != nil:
		return "Not run, because the job's pauses cannot be read: " + err.Error()
	}
	return ""
}

// heedMarks pauses or stops the run before a state and its requisites.
func (r *run) heedMarks(chunk *sls.Chunk) {
	if !r.stopped && r.journal.entryOf(chunk) == nil {
		r.whyKilled = awaitMarks(r.Call, chunk)
		r.stopped = r.whyKilled != ""
	}
}

// unlessKilled returns a state's work. It looks at the marks again, since the state may have waited for others.
func unlessKilled(chunk *sls.Chunk, decision Decision) func(Executor) Result {
	return func(e Executor) Result {
		if why := awaitMarks(e.Call, chunk); why != "" {
			return unstarted(why)
		} else if e.Call.Context.Err() != nil {
			return stoppedBefore(e.Call)
		}
		return e.Execute(chunk, decision)
	}
}

// failUnstarted reports the states that a kill has left. Salt leaves them out, and the run then reads as a success.
func (r *run) failUnstarted(selected []*sls.Chunk) {
	for _, chunk := range selected {
		if r.whyKilled != "" && r.journal.entryOf(chunk) == nil {
			r.journal.begin(chunk, chunk.Tag()).end(unstarted(r.whyKilled))
		}
	}
}

func unstarted(why string) Result {
	result := failure("%s", why)
	result.NotRun = true
	return result
}
