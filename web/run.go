package web

import (
	"slices"

	"github.com/brine-sh/brine/internal/core/orchestrate"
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
	// Mark is the status in a person's words.
	Mark                  string
	Took                  string
	MayApprove, MayReject bool
}

type requisite struct{ Kind, ID string }

func (v *visit) showRun(head jobHead, view orchestrate.View) error {
	if err := v.maskSteps(view.Steps); err != nil {
		return err
	}
	for i, step := range view.Steps {
		// A run that a restore, or an earlier release, has ended has no record of the steps that it left out.
		if head.Ended() && step.Status == store.StepPending {
			view.Steps[i].Status = store.StepSkipped
		}
	}
	shown := runPage{jobHead: head, Lock: view.Lock}
	shown.Dry, shown.Retry = view.Test, retryOfRun(head.Job, view)
	room := newBudget()
	var listed []orchestrate.StepView
	for _, step := range byLane(view.Steps) {
		shown.Tally = addCount(shown.Tally, markOf(step, view), 1)
		if wanted := v.param("status"); wanted == "" || wanted == markOf(step, view) {
			listed = append(listed, step)
		}
		if step.Status == store.StepWaiting && len(shown.Waiting) < stepsPerCallout {
			shown.Waiting = append(shown.Waiting, v.withDecisions(head.JID, newStepRow(step, view, room)))
		} else if step.Status == store.StepFailed && step.Rollout == nil && len(shown.Broken) < stepsPerCallout {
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

const stepKept = "kept"

func markOf(step orchestrate.StepView, view orchestrate.View) string {
	switch {
	case step.Status == store.StepSkipped:
		return notRun
	case step.Kept:
		return stepKept
	case view.Test && step.Status == store.StepSucceeded && step.Changed:
		return "would change"
	}
	return step.Status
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
	row := stepRow{StepView: step, Said: room.text(step.Comment), Mark: markOf(step, view)}
	if row.hasBegun() {
		row.Took = lasted(step.StartedAt, step.EndedAt)
	}
	row.Requisites = step.Requisites[:min(len(step.Requisites), requisitesPerStep)]
	for _, edge := range row.Requisites {
		row.Needs = append(row.Needs, requisite{string(edge.Kind), view.Steps[edge.Step].ID})
	}
	return row
}

// hasBegun tells whether the step has run, or is running, in this run.
func (s stepRow) hasBegun() bool {
	return s.Status != store.StepPending && s.Status != store.StepSkipped && !s.Kept && !s.StartedAt.IsZero()
}

func (v *visit) withDecisions(jid string, row stepRow) stepRow {
	if v.Runs.CheckApprover(row.Approvers, v.who.Eauth, v.who.Name()) == nil {
		this := value.DictOf("jid", jid, "step", row.ID)
		row.MayApprove, row.MayReject = v.may(wire.KindRunner, "jobs.approve", this), v.may(wire.KindRunner,
			"jobs.reject", this)
	}
	return row
}
