package cli

import (
	"context"
	"os"
	"sync"

	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/stream"
)

// liveOptions say when a job's live output is shown.
type liveOptions struct {
	// always shows it off a terminal too, and for a job that has ended.
	always bool
	agent  string
}

// jobScreen keeps a job's results, its live output and the progress line from being printed into each other.
type jobScreen struct {
	session *session
	options liveOptions
	job     stream.Job
	output  *outputFollower

	mutex sync.Mutex
	line  progress
	view  *liveView
	// returned has the agents whose results, which hold their output, have been shown.
	returned map[string]bool
	// noticed is showStep's memory.
	noticed map[int]string
}

func newJobScreen(s *session, options liveOptions) *jobScreen {
	screen := &jobScreen{
		session: s, options: options, view: newLiveView(os.Stderr), returned: map[string]bool{}, noticed: map[int]string{},
	}
	screen.view.hides = func(from stream.Origin) bool { return from.JID == screen.job.JID && screen.returned[from.Agent] }
	if isTerminal(os.Stderr) {
		screen.view.status = &screen.line
	}
	return screen
}

// update shows what an update says of the job's progress, and has handle show the rest.
func (s *jobScreen) update(ctx context.Context, update stream.Update, handle func(stream.Update) error) error {
	// A run's steps have printed before its result, and an agent that was cut short has only its output to show.
	isOver := update.Result != nil && s.job.Kind != wire.KindModule ||
		update.End != nil && len(s.returned) < len(s.job.Agents)
	if isOver && (s.output.halt() || s.options.always) {
		s.output.finish(ctx)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.line.clear()
	defer s.showLine()
	s.line.note(update)
	if update.Step != nil || update.Result != nil || update.End != nil {
		s.view.endLine()
	}
	switch {
	case update.Job != nil:
		s.job = *update.Job
		if s.job.JID != "" && (s.options.always && s.session.format != "quiet" || s.session.isWatched()) {
			s.output = followOutput(ctx, s.session.client.JobOutput(s.job.JID, s.options.agent), s.showOutput)
		}
	case update.Step != nil:
		showStep(s.job.JID, *update.Step, s.noticed)
	case update.Result != nil && update.Result.Status == taskReturned:
		s.returned[update.Result.Agent] = true
	}
	return handle(update)
}

func (s *jobScreen) showOutput(page stream.Output) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.line.clear()
	s.view.show(page)
	s.showLine()
}

func (s *jobScreen) showLine() {
	if s.view.open == nil {
		s.line.show()
	}
}

func (s *jobScreen) close() {
	s.output.halt()
	s.line.clear()
	s.view.endLine()
}
