// Package worker is the core of an agent: it polls a wire.Server for tasks, journals and claims them, runs them,
// and keeps their results and events on disk until the server has them.
//
// A task has one entry in the journal, which changes as the task moves on:
//
//	offered -> [waiting ->] started -> result -> deleted once the server has it
//
// The next process finds the entry as it was left. It forgets an offered task, claims a waiting one again, reports a
// started one as interrupted, and sends a result. So a task begins at most once. The one exception
// is in handover.go.
//
// It knows nothing of hosts or HTTP, so the agent that is built into a server is a Worker too.
package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/agent/journal"
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/turn"
	"github.com/brine-sh/brine/internal/wire"
)

const (
	// DefaultMaxResult is the largest result that is sent whole, in bytes.
	DefaultMaxResult = 16 << 20

	defaultGrace = 2 * time.Second
	// stopStageLimit bounds each later stage of a stop: the killed jobs' ending, and the last report.
	stopStageLimit = time.Second
)

// Options are what a Worker is made of. Server, Dir, Execute and Log are required.
type Options struct {
	Server wire.Server
	// ID is the agent's.
	ID string
	// Dir holds the journal. One process at a time can use it.
	Dir     string
	Version string
	// BootID replaces the kernel's.
	BootID string
	// Grains returns the current grains: another dict after each change.
	Grains func() *value.Dict
	// StartGrains names those that the start event carries.
	StartGrains []string
	// Reserve, if set, is called for each task in the order of starting, and must not wait. A task that it gives a
	// place begins when that has the turn.
	Reserve func(task wire.Task) *turn.Place
	// Execute runs a task, beside any others, and must return soon after ctx ends.
	Execute func(ctx context.Context, task wire.Task) wire.Result
	// Ended, if set, sees each result before it is journalled, so that a crash can repeat it but not lose it.
	// schedule names the entry that started the task, if one did.
	Ended func(task wire.Task, schedule string, result wire.Result)
	// Greeted is called each time that the server has taken a Hello, before any task that follows starts.
	Greeted func()
	// Secrets are masked in live output.
	Secrets   *secret.Set
	MaxResult int
	// Grace is how long running jobs get to finish when the worker stops.
	Grace time.Duration
	// Carried is set in a process that an upgrade has started.
	Carried Carried
	Log     *slog.Logger
}

// Worker runs one session of an agent.
type Worker struct {
	options Options
	session string
	// replaced holds the sessions before this one.
	replaced []string
	journal  *journal.Journal
	outbox   *outbox
	log      *slog.Logger

	// resumable has the tasks that an earlier process left waiting, in order, until the poller takes them over.
	resumable []wire.Task

	// running ends with Run's context, and jobsContext outlasts it by the grace.
	running     context.Context
	beginStop   context.CancelCauseFunc
	jobsContext context.Context
	interrupt   context.CancelCauseFunc
	active      sync.WaitGroup
	// Live output is sent until outputContext ends.
	outputContext context.Context
	stopOutput    context.CancelFunc
	forwarding    sync.WaitGroup

	mu       sync.Mutex
	jobs     map[string]*job // by taskKey
	added    int
	stopping bool
	// alone is the jid of the only job that may run, or "".
	alone    string
	jobEnded chan struct{}
}

// New opens the journal, and recovers what an earlier process left in it. Run must follow.
func New(options Options) (*Worker, error) {
	options.MaxResult = cmp.Or(options.MaxResult, DefaultMaxResult)
	options.Grace = cmp.Or(options.Grace, defaultGrace)
	if options.Grains == nil {
		none := value.NewDict()
		options.Grains = func() *value.Dict { return none }
	}
	opened, err := journal.Open(options.Dir)
	if err != nil {
		return nil, err
	}
	w := &Worker{
		options: options, session: cmp.Or(options.Carried.Session, rand.Text()), journal: opened, log: options.Log,
		jobs: map[string]*job{}, jobEnded: make(chan struct{}, 1),
	}
	if options.Carried.Alone {
		w.alone = options.Carried.JID
	}
	w.outbox = newOutbox(opened, options)
	w.running, w.beginStop = context.WithCancelCause(context.Background())
	w.jobsContext, w.interrupt = context.WithCancelCause(context.Background())
	w.outputContext, w.stopOutput = context.WithCancel(context.Background())
	w.replaced = w.recordSession()
	w.recover()
	return w, nil
}

// Run works until ctx ends. Jobs that finish within the grace still report; the others are killed, and reported as
// interrupted. Those that still wait their turn are left for the next process. Tasks do not inherit the values of ctx.
func (w *Worker) Run(ctx context.Context) error {
	reportContext, stopReporting := context.WithCancel(context.Background())
	defer stopReporting()
	var reporter sync.WaitGroup
	reporter.Go(func() { w.outbox.deliver(reportContext) })

	context.AfterFunc(ctx, func() {
		w.beginStop(errInterrupted)
		time.AfterFunc(w.options.Grace, func() { w.interrupt(errInterrupted) })
	})
	w.poll(ctx)

	w.awaitJobs()
	defer time.AfterFunc(stopStageLimit, w.stopOutput).Stop()
	w.outbox.awaitEmpty(stopStageLimit)
	w.forwarding.Wait()
	stopReporting()
	reporter.Wait()
	return w.journal.Close()
}

func (w *Worker) awaitJobs() {
	w.mu.Lock()
	w.stopping = true
	w.mu.Unlock()
	ended := make(chan struct{})
	go func() {
		w.active.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-time.After(w.options.Grace + stopStageLimit):
		w.log.Warn("stopping although some jobs have not ended; they will be reported as interrupted")
	}
}

// Send implements module.EventSink: it returns once the event is on disk or, if the disk is full, on the server.
// An event that has an ID keeps it.
func (w *Worker) Send(ctx context.Context, event wire.Event) error {
	return w.outbox.send(ctx, event)
}

// GrainsChanged has new grains sent now, and not only ahead of the next event or result.
func (w *Worker) GrainsChanged() { w.outbox.wakeDelivery() }

// answered tells whether err is the server's verdict on a request, as opposed to the server being away.
func answered(err error) bool {
	failure, ok := errors.AsType[*wire.Failure](err)
	return ok && failure.Code != wire.CodeUnavailable
}

// refused tells whether repeating the request can never help.
func refused(err error) bool {
	return wire.HasCode(err, wire.CodeInvalid) || wire.HasCode(err, wire.CodeRefused) ||
		wire.HasCode(err, wire.CodeNotFound)
}
