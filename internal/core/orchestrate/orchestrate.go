// Package orchestrate runs orchestrations. A run is rendered once and stored as a plan; from then on it moves only in
// short transactions under the lock of its row, so that any server can carry it on and nothing waits in a goroutine.
//
// The transaction that stores a step's last result moves its run on. A River job does so for timers and events.
package orchestrate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/orchestrate/plan"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/store"
)

// A copy is dropped when its run ends here. This bounds those of runs that other servers end.
const mostCachedRuns = 256

// Orchestrator starts runs and moves them on.
type Orchestrator struct {
	Store      *store.Store
	Dispatcher *dispatch.Dispatcher
	// Host is the server's own, on which plans are rendered and ordinary states run.
	Host *module.Host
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
}

func (o *Orchestrator) remember(jid string, latest *snapshot) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.cached == nil || len(o.cached) >= mostCachedRuns {
		o.cached = map[string]*snapshot{}
	}
	if o.cached[jid] = latest; latest == nil {
		delete(o.cached, jid)
	}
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
	script, err := o.scriptOf(ctx, tx.Queries, run.JID)
	if err != nil {
		return nil, err
	}
	rows, err := tx.RunStates(ctx, run.JID)
	loaded := &snapshot{script: script, revision: run.Revision, steps: pendingSteps(len(script.Steps))}
	for _, row := range rows {
		err = errors.Join(err, json.Unmarshal(row.State, loaded.steps[row.Step]))
	}
	return loaded, err
}

// OnEnded moves on the runs whose steps' jobs have ended, and winds up those that have been cancelled.
func (o *Orchestrator) OnEnded(ctx context.Context, tx *store.Tx, jobs []store.Job) error {
	byRun := map[string][]string{}
	var runs []string
	for _, job := range jobs {
		if job.Status == store.JobCancelled && isRun(job.Kind, job.Function) {
			if err := o.update(ctx, tx, job.JID, (*advance).cancel); err != nil && !errors.Is(err, errNoOpenRun) {
				return err
			}
		}
		if job.Step != "" {
			byRun[job.ParentJID], runs = append(byRun[job.ParentJID], job.JID), append(runs, job.ParentJID)
		}
	}
	slices.Sort(runs)
	for _, jid := range slices.Compact(runs) {
		err := o.update(ctx, tx, jid, func(a *advance) error { return a.collect(byRun[jid]) })
		if err != nil && !errors.Is(err, errNoOpenRun) {
			return err
		}
	}
	return nil
}
