package orchestrate

// This file has what people do to a rollout that is under way: approve a wave, pause it, roll it back, or cancel it.
// They only mark its progress and wake it, so that it moves in one place.

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/orchestrate/plan"
	"github.com/brine-sh/brine/internal/core/orchestrate/rollout"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/pause"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/store"
)

// held tells whether the wave that is due must wait. It may stop the rollout instead.
func (w rolling) held() (bool, error) {
	key, mark := w.a.marks.For(w.a.Steps[w.index].Chunk.ID)
	switch {
	case mark.Kill:
		w.step.callOff("state.soft_kill ended the run")
		w.Phase = rollout.Over
		return false, w.a.editMarks(func(marks pause.Marks) { marks.Kill(pause.Next) })
	case w.asksBefore(w.At) && w.Wave().ApprovedBy == "":
		return w.awaitsApproval(), nil
	case key == "":
		w.Paused = false
		return false, nil
	case !w.Paused:
		w.Paused, w.PausedAt = true, w.a.run.Now
	}
	if mark.Duration == 0 {
		return true, nil
	} else if end := w.PausedAt.Add(mark.Duration); w.a.run.Now.Before(end) {
		w.step.WakeAt = end
		return true, nil
	}
	// A mark for the step and one for whatever is next may both be there.
	w.Paused = false
	if err := w.a.editMarks(func(marks pause.Marks) { delete(marks, key) }); err != nil {
		return false, err
	}
	w.step.WakeAt = time.Time{}
	return w.held()
}

func (w rolling) awaitsApproval() bool {
	if !w.step.Approval {
		w.step.Approval, w.step.Deadline = true, w.a.run.Now.Add(w.ApprovalTimeout)
		w.a.emitApproval(w.index, "waiting", value.DictOf(
			"name", fmt.Sprintf("%s, wave %d of %d", w.Name, w.At+1, len(w.Waves)), "approvers", []string(w.Approvers),
			"user", w.a.User))
	}
	if w.a.run.Now.Before(w.step.Deadline) {
		w.step.WakeAt = w.step.Deadline
		return true
	}
	w.step.Unapproved = true
	w.step.callOff(fmt.Sprintf("nobody approved within %g seconds", w.ApprovalTimeout.Seconds()))
	return false
}

// callOff stops a step's rollout, whose progress must be the advance's own.
func (s *step) callOff(reason string) {
	s.Rollout.Halt(reason)
	s.Rollout.Called, s.Rollout.Paused, s.Approval = true, false, false
}

func (s *step) isRollingOut() bool {
	return s.Phase == plan.Running && s.Stage == stageWork && s.Rollout != nil && s.Rollout.Phase != rollout.Over
}

// wakeRollout has a rollout look at its progress again, unless its jobs or its slow work will bring it back.
func (a *advance) wakeRollout(index int) {
	if each := a.steps[index]; each.isRollingOut() && len(each.Awaited) == 0 && each.PutOff == nil {
		a.edit(index).WakeAt = a.run.Now
	}
}

func (a *advance) callOffRollout(index int, reason string) {
	a.editRollout(index)
	a.steps[index].callOff(reason)
	a.wakeRollout(index)
}

// decideWave follows jobs.approve or jobs.reject.
func (a *advance) decideWave(index int, user string, approved bool, comment string) {
	decided := a.edit(index)
	decided.Approval, decided.Deadline, decided.Unapproved = false, time.Time{}, !approved
	if !approved {
		a.callOffRollout(index, withComment(user+" rejected it", comment))
		return
	}
	a.editRollout(index).Wave().ApprovedBy = withComment(user, comment)
	a.wakeRollout(index)
}

func withComment(text, comment string) string {
	if comment = strings.Join(strings.Fields(comment), " "); comment != "" {
		return fmt.Sprintf("%s (%s)", text, value.Shorten(comment, longestFault))
	}
	return text
}

type rollBackArgs struct {
	JID     string `arg:"jid,required" help:"The run's id."`
	Step    string `arg:"step" help:"The step's id. It may be left out if only one rollout is under way."`
	Comment string `arg:"comment" help:"Words to record with the decision."`
}

func (o *Orchestrator) rollBack(call *module.Call, args rollBackArgs) (any, error) {
	err := o.Store.Write(call.Context, func(tx *store.Tx) error {
		return o.update(call.Context, tx, args.JID, func(a *advance) error {
			index, err := a.rolloutNamed(args.Step)
			if err != nil {
				return err
			}
			if args.Step = a.Steps[index].Chunk.ID; !a.steps[index].Rollout.HasRollback {
				return fmt.Errorf("'%s' has no rollback; state.soft_kill stops it after this wave", args.Step)
			}
			// This answers the question too, and not with a yes.
			a.edit(index).Unapproved = a.steps[index].Unapproved || a.steps[index].Approval
			a.callOffRollout(index, withComment(call.Job.User+" asked for a rollback", args.Comment))
			return nil
		})
	})
	return value.DictOf("jid", args.JID, "step", args.Step, "user", call.Job.User), err
}

func (a *advance) rolloutNamed(id string) (int, error) {
	var found []int
	for i, each := range a.steps {
		if each.isRollingOut() && (id == "" || a.isNamed(a.Steps[i], id)) {
			found = append(found, i)
		}
	}
	if len(found) == 0 {
		return 0, fmt.Errorf("no such rollout is under way in %s", a.run.JID)
	} else if len(found) > 1 && id == "" {
		return 0, errors.New("several rollouts are under way, so 'step' must name one")
	}
	return found[0], nil
}

// cancelRollout gives the result of one whose run was cancelled. Nothing is rolled back, so it says who has what.
func (a *advance) cancelRollout(index int) (*state.Result, error) {
	progress := a.editRollout(index)
	if progress.Phase == rollout.Applying {
		tasks, err := a.tx.TaskStatuses(a.ctx, progress.Wave().ApplyJID)
		if err != nil {
			return nil, err
		}
		claimed := map[string]bool{}
		for _, task := range tasks {
			claimed[task.Agent] = task.ClaimedAt != nil
		}
		for agent := range progress.Wave().All() {
			agent.Reached = claimed[agent.ID]
		}
	}
	progress.Stop, progress.Phase, progress.Paused = "the run was cancelled", rollout.Over, false
	if a.cancelledBy != "" {
		progress.Stop += " by " + a.cancelledBy
	}
	return rolloutResult(progress), nil
}
