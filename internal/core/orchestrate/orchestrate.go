// Package orchestrate runs orchestrations. A run is rendered once and stored as a plan; from then on it moves only in
// short transactions under the lock of its row, so that any server can carry it on and nothing waits in a goroutine.
//
// Each word here has one sense:
//
//   - A run is one orchestration under way, and its script is what was rendered for it: the plan, and its settings.
//   - A step is one state of the plan. An attempt is one try of a step, and goes through stages.
//   - A job is one of brine's, with a task for each agent. River's are always called River jobs.
//   - An advance is one transaction's work on one run. One follows the end of a step's job, an event, a timer or a
//     person's decision.
//   - To put a step off is to leave its slow work to a River job, which takes it up.
//   - A retry is a new run or job that repeats what failed in an earlier one.
package orchestrate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/orchestrate/plan"
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/pause"
	"github.com/brine-sh/brine/internal/host/source/gitfs"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/store"
)

// A snapshot is dropped when its run ends here. This bounds those of runs that other servers end.
const mostCachedRuns = 256

// Orchestrator starts runs and moves them on.
type Orchestrator struct {
	Store      *store.Store
	Dispatcher *dispatch.Dispatcher
	Roster     *roster.Roster
	// QueueFor names the River queue for a piece of work, or gives "" to have it done in the transaction at hand.
	QueueFor func(Cost) string
	// Host is the server's own, on which plans are rendered and ordinary states run.
	Host *module.Host
	// Git has the commits that a rollout keeps to. It may be nil.
	Git *gitfs.Remotes
	// States holds the built-in state functions.
	States state.Resolver
	// Resolvers finds runners and wheel functions.
	Resolvers module.Resolvers

	mutex  sync.Mutex
	cached map[string]*snapshot
}

// script is all that a run needs of its rendering. It never changes.
type script struct {
	plan.Plan
	// Server is the id under which the results are given, and User is who started the run.
	Server      string        `json:"server"`
	User        string        `json:"user"`
	Test        bool          `json:"test,omitempty"`
	FailHard    bool          `json:"failhard,omitempty"`
	StateEvents bool          `json:"state_events,omitempty"`
	SaltEnv     string        `json:"saltenv"`
	PillarEnv   string        `json:"pillarenv,omitempty"`
	Pillar      *value.Dict   `json:"pillar"`
	Lock        string        `json:"lock,omitempty"`
	LockTimeout time.Duration `json:"lock_timeout,omitempty"`
	// Bare leaves the outputter and the retcode out of the result, as orchestrate_single does.
	Bare bool `json:"bare,omitempty"`
}

// snapshot is a run at one revision. Neither it nor its steps ever change; an advance makes new ones.
type snapshot struct {
	*script
	revision int64
	steps    []*step
	marks    pause.Marks
}

func (o *Orchestrator) remember(jid string, latest *snapshot) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	delete(o.cached, jid)
	if latest == nil {
		return
	}
	if o.cached == nil {
		o.cached = map[string]*snapshot{}
	}
	for other := range o.cached {
		if len(o.cached) < mostCachedRuns {
			break
		}
		delete(o.cached, other)
	}
	o.cached[jid] = latest
}

func (o *Orchestrator) recall(jid string) *snapshot {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.cached[jid]
}

func (o *Orchestrator) scriptOf(ctx context.Context, db store.Queries, jid string) (*script, error) {
	if known := o.recall(jid); known != nil {
		return known.script, nil
	}
	stored, err := db.RunPlan(ctx, jid)
	if err != nil {
		return nil, err
	}
	loaded := &script{}
	if err := json.Unmarshal(stored, loaded); err != nil {
		return nil, fmt.Errorf("the plan of %s cannot be read: %w", jid, err)
	}
	return loaded, nil
}

// load reads the steps only if this server's copy is not of the stored revision: after a restart, a rollback, or
// another server's advance. That keeps the cost of a step the same however many there are.
func (o *Orchestrator) load(ctx context.Context, tx *store.Tx, run store.Run) (*snapshot, error) {
	if known := o.recall(run.JID); known != nil && known.revision == run.Revision {
		return known, nil
	}
	loaded, err := o.read(ctx, tx.Queries, run.JID)
	if err != nil {
		return nil, err
	}
	loaded.revision = run.Revision
	loaded.marks, err = readMarks(ctx, tx.Queries, run.JID)
	return loaded, err
}

// read returns a run as it is stored, or store.ErrNotFound if the job has no plan.
func (o *Orchestrator) read(ctx context.Context, db store.Queries, jid string) (*snapshot, error) {
	script, err := o.scriptOf(ctx, db, jid)
	if err != nil {
		return nil, err
	}
	rows, err := db.RunStates(ctx, jid)
	loaded := &snapshot{script: script, steps: pendingSteps(len(script.Steps))}
	for _, row := range rows {
		err = errors.Join(err, json.Unmarshal(row.State, loaded.steps[row.Step]))
	}
	return loaded, err
}

// OnEnded moves on the runs whose steps' jobs have ended, and winds up those that have been cancelled.
func (o *Orchestrator) OnEnded(ctx context.Context, tx *store.Tx, jobs []store.Job) error {
	byRun := map[string][]string{}
	for _, job := range jobs {
		if job.Status == store.JobCancelled && isRun(job.Kind, job.Function) {
			err := o.update(ctx, tx, job.JID, func(a *advance) error { return a.cancel(job) })
			if err != nil && !errors.Is(err, errNoOpenRun) {
				return err
			}
		}
		if job.Step != "" {
			byRun[job.ParentJID] = append(byRun[job.ParentJID], job.JID)
		}
	}
	for _, jid := range slices.Sorted(maps.Keys(byRun)) {
		err := o.update(ctx, tx, jid, func(a *advance) error { return a.collect(byRun[jid]) })
		if err != nil && !errors.Is(err, errNoOpenRun) {
			return err
		}
	}
	return nil
}
