package orchestrate

// This file pauses a run before a step, or ends it there. The marks are stored beside the run and are part of its
// snapshot, so an edit makes a new revision. A paused step is running, in a stage that has no job.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/brine-sh/brine/internal/core/orchestrate/plan"
	"github.com/brine-sh/brine/internal/host/pause"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/store"
)

func (o *Orchestrator) pauseRunners() []*module.Function {
	runners := pause.Functions(storedPauses{o}, "an orchestration")
	runners[0].Alias("state.set_pause")
	runners[1].Alias("state.rm_pause")
	return runners
}

type storedPauses struct{ *Orchestrator }

func (s storedPauses) Edit(call *module.Call, jid, ahead string, change func(pause.Marks)) error {
	ctx := call.Context
	return s.Store.Write(ctx, func(tx *store.Tx) error {
		tx.LockPauses(jid)
		err := s.update(ctx, tx, jid, func(a *advance) error {
			if err := a.checkAhead(ahead); err != nil {
				return err
			}
			return a.editMarks(change)
		})
		if !errors.Is(err, errNoOpenRun) {
			return err
		}
		job, err := tx.Job(ctx, jid)
		if errors.Is(err, store.ErrNotFound) || err == nil && (job.Ended() || !isRun(job.Kind, job.Function)) {
			return errNoOpenRun
		} else if err != nil {
			return err
		}
		// Its plan is still being rendered.
		marks, err := readMarks(ctx, tx.Queries, jid)
		if err != nil {
			return err
		}
		change(marks)
		return saveMarks(tx, jid, marks)
	})
}

func (s storedPauses) List(call *module.Call) (map[string]pause.Marks, error) {
	rows, err := s.Store.OpenPauses(call.Context)
	all := map[string]pause.Marks{}
	for _, row := range rows {
		var marks pause.Marks
		err = errors.Join(err, json.Unmarshal(row.Pauses, &marks))
		all[row.JID] = marks
	}
	return all, err
}

func readMarks(ctx context.Context, db store.Queries, jid string) (pause.Marks, error) {
	marks := pause.Marks{}
	stored, err := db.PausesOf(ctx, jid)
	if errors.Is(err, store.ErrNotFound) {
		return marks, nil
	} else if err != nil {
		return nil, err
	}
	return marks, json.Unmarshal(stored, &marks)
}

func saveMarks(tx *store.Tx, jid string, marks pause.Marks) error {
	encoded, err := json.Marshal(marks)
	if err == nil {
		tx.SavePauses(jid, encoded)
	}
	return err
}

// checkAhead refuses an id at which the run would never stop.
func (a *advance) checkAhead(id string) error {
	for i := range a.steps {
		hasWaves := a.steps[i].isRollingOut() && a.steps[i].Rollout.HasWavesAhead()
		if id == pause.Next || a.Steps[i].Chunk.ID == id && (a.mayBeStopped(i) || hasWaves) {
			return nil
		}
	}
	return fmt.Errorf("the run %s has no step '%s' that is yet to start", a.run.JID, id)
}

// mayBeStopped is false for a listener, which answers a change that has been made.
func (a *advance) mayBeStopped(index int) bool {
	each := a.steps[index]
	return a.Steps[index].Role != plan.Listener && (each.Phase == plan.Pending || each.isHeld())
}

// editMarks changes the marks, and looks again at the steps that they hold.
func (a *advance) editMarks(change func(pause.Marks)) error {
	a.marks, a.marksChanged = maps.Clone(a.marks), true
	change(a.marks)
	for i := range a.steps {
		a.wakeRollout(i)
		if a.steps[i].isHeld() && !a.killAt(i) {
			if err := a.beginUnlessPaused(i); err != nil {
				return err
			}
		}
	}
	return saveMarks(a.tx, a.run.JID, a.marks)
}

// beginUnlessPaused starts a step that is running but has done nothing yet, or holds it.
func (a *advance) beginUnlessPaused(index int) error {
	key, mark := a.marks.For(a.Steps[index].Chunk.ID)
	held := a.edit(index)
	if key == "" || a.Steps[index].Role == plan.Listener {
		held.StartedAt = a.run.Now
		return a.begin(index)
	}
	held.Stage, held.WakeAt = stageHeld, time.Time{}
	if mark.Duration > 0 {
		held.WakeAt = held.StartedAt.Add(mark.Duration)
	}
	return nil
}

// endPause removes the mark whose time has passed.
func (a *advance) endPause(index int) error {
	key, _ := a.marks.For(a.Steps[index].Chunk.ID)
	return a.editMarks(func(marks pause.Marks) { delete(marks, key) })
}

// killAt fails every step that has not started, if the run is to end at this one. Those under way may finish.
func (a *advance) killAt(index int) bool {
	if _, mark := a.marks.For(a.Steps[index].Chunk.ID); !mark.Kill || !a.mayBeStopped(index) {
		return false
	}
	for i := range a.steps {
		if a.mayBeStopped(i) {
			a.leaveOut(i, pause.NotRun)
		}
	}
	return true
}
