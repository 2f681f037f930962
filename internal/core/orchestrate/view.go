package orchestrate

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/brine-sh/brine/internal/core/orchestrate/plan"
	"github.com/brine-sh/brine/internal/core/orchestrate/rollout"
	"github.com/brine-sh/brine/store"
)

// View is a run as a person follows it.
type View struct {
	// Steps are in the order of the plan, pending ones included.
	Steps []StepView
	Test  bool
	Lock  string
}

// StepView is one step of a View.
type StepView struct {
	store.RunStep
	// Lane is the agent whose lane it is in, or "".
	Lane       string
	Parallel   bool
	Requisites []plan.Edge
	// Approvers holds the globs of who may approve it; nil means anyone who may call jobs.approve.
	Approvers []string
	// Asking lists its nested runs that wait for an approval.
	Asking []string
	// Rollout is nil unless it is a salt.rollout that has laid out its waves.
	Rollout *rollout.Progress
	// PausedBy is the state_id of the pause that bears on that rollout, or "".
	PausedBy string
}

// View returns a run, or store.ErrNotFound if the job has no plan.
func (o *Orchestrator) View(ctx context.Context, jid string) (View, error) {
	db := o.Store
	script, err := o.scriptOf(ctx, db.Queries, jid)
	if err != nil {
		return View{}, err
	}
	view := View{Steps: make([]StepView, len(script.Steps)), Test: script.Test, Lock: script.Lock}
	for i, planned := range script.Steps {
		shown := &view.Steps[i]
		shown.RunStep = store.RunStep{
			Step: i, ID: planned.Chunk.ID, Function: planned.Chunk.Function(), Status: store.StepPending,
		}
		shown.Parallel, shown.Requisites = planned.Parallel, planned.Requisites
		if planned.Lane != 0 {
			shown.Lane = script.Lanes[planned.Lane-1].Agent
		}
		if shown.Function == "salt.approval" || shown.Function == "salt.rollout" {
			bound, _, _ := actionOf(planned.Chunk, nil)
			shown.Approvers = approversOf(bound)
		}
	}
	rows, err := db.RunSteps(ctx, jid, 0)
	for _, row := range rows {
		view.Steps[row.Step].RunStep = row
		if row.Function == "salt.rollout" || row.Status == store.StepWaiting && row.Function != "salt.approval" {
			err = errors.Join(err, view.Steps[row.Step].addState(ctx, db.Queries, jid))
		}
	}
	return view, err
}

// addState adds what only the whole of a stored step has.
func (s *StepView) addState(ctx context.Context, db store.Queries, jid string) error {
	state, err := db.RunState(ctx, jid, s.Step)
	if err != nil {
		return err
	}
	marks, err := readMarks(ctx, db, jid)
	if key, mark := marks.For(s.ID); !mark.Kill {
		s.PausedBy = key
	}
	var stored struct {
		Rollout *rollout.Progress
		Asking  []string
	}
	err = errors.Join(err, json.Unmarshal(state, &stored))
	s.Rollout, s.Asking = stored.Rollout, stored.Asking
	return err
}
