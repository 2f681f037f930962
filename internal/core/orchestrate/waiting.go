package orchestrate

// This file says who waits for a person, and what became of an approval that nobody waits for any more.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/orchestrate/plan"
	"github.com/brine-sh/brine/store"
)

// awaitsPerson tells whether a step, or a run that is nested in it, waits for an approval.
func (s *step) awaitsPerson() bool {
	return s.Phase == plan.Running && (s.Approval || len(s.Asking) > 0)
}

// announceWaiting shows that a run has begun or ceased to wait for a person: on its job, and in the run above it.
func (a *advance) announceWaiting(before *snapshot) error {
	jid, waiting := a.run.JID, slices.ContainsFunc(a.steps, (*step).awaitsPerson)
	if a.run.Ended || waiting == slices.ContainsFunc(before.steps, (*step).awaitsPerson) {
		return nil
	}
	a.tx.SetWaiting(jid, waiting)
	job, err := a.tx.Job(a.ctx, jid)
	if err != nil || job.Step == "" {
		return err
	}
	err = a.update(a.ctx, a.tx, job.ParentJID, func(above *advance) error {
		above.noteAsking(jid, waiting)
		return nil
	})
	if errors.Is(err, errNoOpenRun) {
		return nil
	}
	return err
}

// noteAsking records whether a nested run waits for an approval.
func (a *advance) noteAsking(nested string, waiting bool) {
	index := slices.IndexFunc(a.steps, func(each *step) bool { return slices.Contains(each.Awaited, nested) })
	if index < 0 {
		return
	}
	above := a.edit(index)
	above.Asking = slices.DeleteFunc(slices.Clone(above.Asking), func(jid string) bool { return jid == nested })
	if waiting {
		above.Asking = append(above.Asking, nested)
	}
}

func (s *step) whoAsks() string {
	return "An approval is awaited in the nested run " + strings.Join(s.Asking, ", and in ")
}

// explainRefusal replaces the refusal of a decision with what became of that approval, if the run knows. Without an
// id, that is the last which was asked for.
func (o *Orchestrator) explainRefusal(ctx context.Context, jid, id string, refusal error) error {
	run, err := o.read(ctx, o.Store.Queries, jid)
	if errors.Is(err, store.ErrNotFound) {
		return refusal
	} else if err != nil {
		return errors.Join(refusal, err)
	}
	for i, each := range slices.Backward(run.steps) {
		planned := run.Steps[i]
		if id != "" && !o.isNamed(planned, id) || planned.Role != plan.Written {
			continue
		}
		if each.awaitsPerson() && !each.Approval {
			return fmt.Errorf("'%s' is not decided here. %s", planned.Chunk.ID, each.whoAsks())
		}
		if fate := each.fateOfApproval(planned); fate != "" {
			refusal = fmt.Errorf("'%s' no longer waits for an approval. %s", planned.Chunk.ID, fate)
			// The steps after one that was refused have only that to report.
			if each.Phase != plan.Skipped {
				break
			}
		}
	}
	return refusal
}

// fateOfApproval says how a step's approval was settled, or gives "" if it has had none.
func (s *step) fateOfApproval(planned plan.Step) string {
	switch {
	case s.Approval && s.WakeAt.Before(time.Now()):
		return "Its time has run out"
	case s.Rollout != nil && s.Rollout.Stop != "":
		return "It was stopped: " + s.Rollout.Stop
	case s.Rollout != nil:
		for i, wave := range slices.Backward(s.Rollout.Waves) {
			if wave.ApprovedBy != "" {
				return fmt.Sprintf("Wave %d was approved by %s", i+1, wave.ApprovedBy)
			}
		}
	case !planned.IsApproval():
	case s.Result != nil:
		return s.Result.Logged(planned.Chunk).Comment
	case len(s.Attempts) > 0:
		return strings.TrimSpace(s.Attempts[len(s.Attempts)-1])
	}
	return ""
}

// isNamed tells whether id is a step's, as it is written or as it is shown.
func (o *Orchestrator) isNamed(planned plan.Step, id string) bool {
	return planned.Chunk.ID == id || o.Host.Secrets.Text(planned.Chunk.ID) == id
}

// question is what an approval asks beyond its id, or "".
func (s *step) question(planned plan.Step) string {
	name := cmp.Or(s.Arguments.GetString("name"), planned.Chunk.Low.GetString("name"))
	if name == planned.Chunk.ID {
		return ""
	}
	return name
}
