package web

import (
	"slices"

	"github.com/brine-sh/brine/internal/core/orchestrate"
	"github.com/brine-sh/brine/internal/core/orchestrate/plan"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

const (
	stepsPerPage      = 200
	stepsPerCallout   = 10
	requisitesPerStep = 12
)

type runPage struct {
	jobHead
	Lock  string
	Tally []statusCount
	// Waiting and Broken are the first of the steps that need a person, wherever they are in the run.
	Waiting, Broken []stepRow
	Rollouts        []rolloutCard
	Steps           []stepRow
	Timeline        timeline
	More            string
}

type stepRow struct {
	orchestrate.StepView
	Said  excerpt
	Needs []requisite
	// Mark is the status, or "would change" in a dry run.
	Mark                  string
	Took                  string
	MayApprove, MayReject bool
}

type requisite struct{ Kind, ID string }

func (v *visit) showRun(head jobHead, view orchestrate.View) error {
	if err := v.maskSteps(view.Steps); err != nil {
		return err
	}
	shown := runPage{jobHead: head, Lock: view.Lock}
	shown.Dry = view.Test
	room := newBudget()
	var listed []orchestrate.StepView
	for _, step := range byLane(view.Steps) {
		shown.Tally = addCount(shown.Tally, step.Status, 1)
		if wanted := v.param("status"); wanted == "" || wanted == step.Status {
			listed = append(listed, step)
		}
		if step.Status == store.StepWaiting && len(shown.Waiting) < stepsPerCallout {
			shown.Waiting = append(shown.Waiting, v.withDecisions(head.JID, newStepRow(step, view, room)))
		} else if step.Status == store.StepFailed && step.Rollout == nil && !failedByAnother(step, view) &&
			len(shown.Broken) < stepsPerCallout {
			shown.Broken = append(shown.Broken, newStepRow(step, view, room))
		}
	}
	slices.SortStableFunc(shown.Tally, func(a, b statusCount) int { return urgency(a.Status) - urgency(b.Status) })
	var err error
	if shown.Rollouts, err = v.rolloutCards(head.JID, view, room); err != nil {
		return err
	}
	listed, shown.More = pageOf(v, listed, stepsPerPage)
	for _, step := range listed {
		shown.Steps = append(shown.Steps, newStepRow(step, view, room))
	}
	shown.Timeline = drawTimeline(head.Job, shown.Steps)
	return v.show(page{
		Template: "run", Title: "Run " + arguments(head.Job), Section: "runs", Refresh: head.refresh(), Data: shown,
	})
}

func (v *visit) maskSteps(steps []orchestrate.StepView) error {
	rows := make([]store.RunStep, len(steps))
	for i, step := range steps {
		rows[i] = step.RunStep
	}
	rows, err := v.reader.MaskSteps(v.ctx, rows)
	for i, row := range rows {
		steps[i].RunStep = row
	}
	return err
}

// failedByAnother tells a step that never ran, because a requisite failed, from the cause that a person looks for.
func failedByAnother(step orchestrate.StepView, view orchestrate.View) bool {
	return len(step.JIDs) == 0 && slices.ContainsFunc(step.Requisites, func(edge plan.Edge) bool {
		return !edge.IsOnFail() && view.Steps[edge.Step].Status == store.StepFailed
	})
}

// byLane brings each lane's steps together, within each stretch of the plan that has lanes.
func byLane(steps []orchestrate.StepView) []orchestrate.StepView {
	places, starts := make([]int, len(steps)), map[string]int{}
	for i, step := range steps {
		if step.Lane == "" {
			clear(starts)
		}
		if _, begun := starts[step.Lane]; !begun {
			starts[step.Lane] = i
		}
		places[i] = starts[step.Lane]
	}
	return slices.SortedStableFunc(slices.Values(steps), func(a, b orchestrate.StepView) int {
		return places[a.Step] - places[b.Step]
	})
}

func newStepRow(step orchestrate.StepView, view orchestrate.View, room *budget) stepRow {
	row := stepRow{StepView: step, Said: room.text(step.Comment), Mark: step.Status}
	if view.Test && step.Status == store.StepSucceeded && step.Changed {
		row.Mark = "would change"
	}
	if row.hasBegun() {
		row.Took = lasted(step.StartedAt, step.EndedAt)
	}
	row.Requisites = step.Requisites[:min(len(step.Requisites), requisitesPerStep)]
	for _, edge := range row.Requisites {
		row.Needs = append(row.Needs, requisite{string(edge.Kind), view.Steps[edge.Step].ID})
	}
	return row
}

func (s stepRow) hasBegun() bool { return s.Status != store.StepPending && !s.StartedAt.IsZero() }

func (v *visit) withDecisions(jid string, row stepRow) stepRow {
	if v.Runs.CheckApprover(row.Approvers, v.who.Eauth, v.who.Name()) == nil {
		this := value.DictOf("jid", jid, "step", row.ID)
		row.MayApprove, row.MayReject = v.may(wire.KindRunner, "jobs.approve", this), v.may(wire.KindRunner,
			"jobs.reject", this)
	}
	return row
}
