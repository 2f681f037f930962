package orchestrate

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/auth/acl"
	"github.com/brine-sh/brine/internal/core/orchestrate/plan"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/store"
)

type approvalStep struct {
	Name      string        `arg:"name" help:"What is to be approved."`
	Approvers acl.Approvers `arg:"approvers" help:"Globs of the users who may decide, such as ldap:ana. By default, anyone who may call jobs.approve."`
	Timeout   time.Duration `arg:"timeout" default:"86400" help:"Seconds after which the step fails, and ends the run."`
}

func (p approvalStep) start(a *advance, index int) (*state.Result, error) {
	if a.isDryRun(index) {
		return predicted("The run would wait for an approval"), nil
	}
	waiting := a.edit(index)
	waiting.Approval, waiting.WakeAt = true, a.run.Now.Add(p.Timeout)
	a.emitApproval(index, "waiting", value.DictOf("name", p.Name, "approvers", []string(p.Approvers), "user", a.User))
	return nil, nil
}

func (p approvalStep) resume(*advance, int) (*state.Result, error) {
	return failure("Nobody approved within %g seconds", p.Timeout.Seconds()), nil
}

// withdrawApprovals stops asking for more approvals once one has halted the run, since they could release nothing.
func (a *advance) withdrawApprovals() {
	for i, halting := range a.steps {
		if !plan.Halts(a.Steps[i], halting.Progress) {
			continue
		}
		for j, each := range a.steps {
			if each.Phase != plan.Running || !each.Approval || a.Steps[j].HandlesFailure() {
				continue
			} else if each.isRollingOut() {
				a.callOffRollout(j, fmt.Sprintf("'%s' was not approved", a.Steps[i].Chunk.ID))
			} else {
				a.end(j, *failure("No longer asked, because '%s' was not approved", a.Steps[i].Chunk.ID))
			}
		}
		return
	}
}

func (o *Orchestrator) externalAuth() *value.Dict { return o.Host.Opts.GetDict("external_auth") }

// CheckApprover says why a user is not among a step's approvers. The name is as jobs show it.
func (o *Orchestrator) CheckApprover(approvers []string, eauth, name string) error {
	return acl.Approvers(approvers).Admit(o.externalAuth(), eauth, name)
}

func (a *advance) emitApproval(index int, what string, data *value.Dict) {
	data.Update(value.DictOf("jid", a.run.JID, "step", a.Steps[index].Chunk.ID))
	id := a.tx.Emit(store.NewEvent{
		Tag: "brine/run/" + a.run.JID + "/approval/" + what, Data: data, Origin: store.OriginJob, CauseJID: a.run.JID,
	})
	if what == "waiting" {
		a.tx.Notice(store.NewNotice{Kind: store.NoticeApproval, About: id})
	}
}

type decisionArgs struct {
	JID     string `arg:"jid,required" help:"The run's id."`
	Step    string `arg:"step" help:"The step's id. It may be left out if only one step waits."`
	Comment string `arg:"comment" help:"Words to record with the decision."`
}

func (o *Orchestrator) decide(approved bool) func(*module.Call, decisionArgs) (any, error) {
	return func(call *module.Call, args decisionArgs) (any, error) {
		err := o.Store.Write(call.Context, func(tx *store.Tx) error {
			asking, err := tx.Job(call.Context, call.Job.JID)
			if err != nil && !errors.Is(err, store.ErrNotFound) {
				return err
			}
			return o.update(call.Context, tx, args.JID, func(a *advance) error {
				index, err := a.awaitingApproval(args.Step)
				if err == nil {
					args.Step = a.Steps[index].Chunk.ID
					err = a.decide(index, asking.Eauth, call.Job.User, approved, args.Comment)
				}
				return err
			})
		})
		if errors.Is(err, errNoOpenRun) || errors.Is(err, errNotAsked) {
			err = o.explainRefusal(call.Context, args.JID, args.Step, err)
		}
		return value.DictOf("jid", args.JID, "step", args.Step, "approved", approved, "user", call.Job.User), err
	}
}

var errNotAsked = errors.New("no such step waits for an approval")

func (a *advance) awaitingApproval(id string) (int, error) {
	var waiting, named []int
	var waitingIDs []string
	for i, each := range a.steps {
		if each.Phase == plan.Running && each.Approval && each.WakeAt.After(a.run.Now) {
			waiting, waitingIDs = append(waiting, i), append(waitingIDs, a.Steps[i].Chunk.ID)
			if a.isNamed(a.Steps[i], id) {
				named = append(named, i)
			}
		}
	}
	switch {
	case len(named) > 0:
		return named[0], nil
	case len(waiting) == 0:
		return 0, fmt.Errorf("%w in %s", errNotAsked, a.run.JID)
	case id == "" && len(waiting) == 1:
		return waiting[0], nil
	case id != "":
		return 0, fmt.Errorf("%w; 'step' must name one that does: %s", errNotAsked, strings.Join(waitingIDs, ", "))
	}
	return 0, fmt.Errorf("'step' must name a step that waits for an approval: %s", strings.Join(waitingIDs, ", "))
}

func (a *advance) decide(index int, eauth, user string, approved bool, comment string) error {
	bound, _, err := actionOf(a.Steps[index].Chunk, a.steps[index].Arguments)
	if err != nil {
		return err
	}
	if err := a.CheckApprover(approversOf(bound), eauth, user); err != nil {
		return fmt.Errorf("%s may not decide on '%s'; %w", user, a.Steps[index].Chunk.ID, err)
	}
	result, decision := state.Result{Verdict: state.Failed}, "rejected"
	if approved {
		result.Verdict, decision = state.Succeeded, "approved"
	}
	a.emitApproval(index, decision, value.DictOf("user", user, "comment", comment))
	if a.steps[index].isRollingOut() {
		a.decideWave(index, user, approved, comment)
		return nil
	}
	result.Changes = value.DictOf(decision+"_by", user, "at", a.run.Now.UTC().Format(time.RFC3339))
	if eauth != "" {
		result.Changes.Set("eauth", eauth)
	}
	result.Comment = strings.TrimSuffix(fmt.Sprintf("%s by %s: %s", titleOf(decision), user, comment), ": ")
	return a.worked(index, result)
}

func approversOf(bound action) acl.Approvers {
	switch act := bound.(type) {
	case approvalStep:
		return act.Approvers
	case rolloutStep:
		return act.Approvers
	}
	return nil
}
