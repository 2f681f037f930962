// Package dispatch is the one way to start work: the API, the command lines, reactors and orchestration all use it.
// It also keeps a job's status in step with its tasks.
package dispatch

import (
	"context"
	"sync"

	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// EndListener hears of the jobs that a transaction ends, inside it.
type EndListener interface {
	OnEnded(ctx context.Context, tx *store.Tx, jobs []store.Job) error
}

// EndListeners is an EndListener that tells each of several in turn.
type EndListeners []EndListener

// OnEnded implements EndListener.
func (all EndListeners) OnEnded(ctx context.Context, tx *store.Tx, jobs []store.Job) error {
	for _, listener := range all {
		if err := listener.OnEnded(ctx, tx, jobs); err != nil {
			return err
		}
	}
	return nil
}

// Parts are what a dispatcher is built on.
type Parts struct {
	Store  *store.Store
	Roster *roster.Roster
	// BuiltInAgent and BuiltIns are as in Dispatcher.
	BuiltInAgent string
	BuiltIns     map[string]*module.Registry
	// MayBeReplaced, if set, tells whether custom code may stand in for a built-in function, with other parameters.
	MayBeReplaced func(ctx context.Context, kind, function string) bool
	Blacklist     Blacklist
	// Listener and Results may be nil.
	Listener EndListener
	Results  ResultListener
}

// Dispatcher makes and follows jobs.
type Dispatcher struct {
	// BuiltInAgent runs this server's runners and wheel functions.
	BuiltInAgent string
	// BuiltIns describes the built-in functions of each kind of task.
	BuiltIns map[string]*module.Registry

	store         *store.Store
	roster        *roster.Roster
	results       ResultListener
	mayBeReplaced func(ctx context.Context, kind, function string) bool
	blacklist     Blacklist
	listener      EndListener
	starts        *store.Batcher[*Prepared, store.NewJob]
	secrets       sync.Map
}

// New returns a dispatcher.
func New(p Parts) *Dispatcher {
	d := &Dispatcher{
		BuiltInAgent: p.BuiltInAgent, BuiltIns: p.BuiltIns,
		store: p.Store, roster: p.Roster, mayBeReplaced: p.MayBeReplaced, blacklist: p.Blacklist, listener: p.Listener,
		results: p.Results,
	}
	d.starts = store.NewBatcher(p.Store,
		func(_ context.Context, tx *store.Tx, prepared []*Prepared) ([]store.NewJob, error) {
			return d.Insert(tx, prepared...)
		}).LimitBytes(func(job *Prepared) int { return store.SizeOf(job.Args, job.Kwargs) })
	return d
}

// Start resolves, authorises and commits a job. It fails with *InvalidError, *NoMatchError or ErrForbidden.
func (d *Dispatcher) Start(ctx context.Context, request Request) (store.NewJob, error) {
	prepared, err := d.Prepare(ctx, request)
	if err != nil {
		return store.NewJob{}, err
	}
	return d.starts.Do(ctx, prepared)
}

// Insert adds jobs to a transaction, in order, with the events that announce them.
func (d *Dispatcher) Insert(tx *store.Tx, prepared ...*Prepared) ([]store.NewJob, error) {
	if len(prepared) == 0 {
		return nil, nil
	}
	jobs := make([]store.NewJob, len(prepared))
	for i, each := range prepared {
		jobs[i] = each.NewJob
		jobs[i].JID = wire.NewJID()
		tx.Emit(newJobEvent(jobs[i]))
	}
	return jobs, tx.InsertJobs(jobs)
}

// Arguments returns a job's arguments as Salt lists them: the keywords last, in a mapping that has __kwarg__.
func Arguments(job store.Job) *value.List {
	return wire.Call{Args: job.Args, Kwargs: job.Kwargs}.SaltArguments()
}

func isOnServer(job store.Job) bool {
	return job.Kind != wire.KindModule
}
