package orchestrate

// This file takes a rollout through its waves, and back. Each of its jobs is made in the advance that stores the phase
// which awaits it, so none is made twice. A phase weighs at most once, and before it changes anything.

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/orchestrate/rollout"
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/store"
)

// rolling is one advance's work on a rollout.
type rolling struct {
	rolloutStep
	*rollout.Progress
	a     *advance
	index int
	step  *step
}

// editRollout returns the progress of a step's rollout, which may be changed.
func (a *advance) editRollout(index int) *rollout.Progress {
	edited := a.edit(index)
	edited.Rollout = edited.Rollout.Clone()
	return edited.Rollout
}

func (r rolloutStep) resume(a *advance, index int) (*state.Result, error) {
	w := rolling{r, a.editRollout(index), a, index, a.edit(index)}
	w.step.WakeAt = time.Time{}
	for w.Phase != rollout.Over {
		if len(w.step.Awaited) > 0 {
			return nil, nil
		}
		var waits bool
		var err error
		switch w.Phase {
		case rollout.Due:
			waits, err = w.beginWave()
		case rollout.Applying:
			err = w.applied()
		case rollout.Soaking:
			waits, err = w.soak()
		case rollout.Checking:
			err = w.checked()
		case rollout.RollingBack:
			err = w.rolledBack()
		}
		if err != nil || waits {
			return nil, err
		}
	}
	return w.result()
}

// beginWave starts the wave that is due, unless something holds it or the rollout has stopped.
func (w rolling) beginWave() (waits bool, err error) {
	if w.Stop == "" {
		if waits, err = w.held(); waits || err != nil || w.Phase == rollout.Over {
			return waits, err
		}
	}
	if w.Stop != "" {
		return false, w.rollBack()
	}
	matches, err := w.find(rollout.IDs(w.Wave().All(), rollout.Any))
	if err != nil {
		return false, err
	}
	request := w.request(false)
	request.FailHard = w.FailHard || w.a.FailHard
	if w.Wave().ApplyJID, err = w.launch(request, matches, w.Release); err != nil {
		return false, err
	}
	for agent := range w.Wave().All() {
		agent.Reached = true
	}
	w.Phase = rollout.Applying
	return false, nil
}

func (w rolling) applied() error {
	verdicts, err := w.verdicts(faultOf, w.Wave().ApplyJID)
	if err != nil {
		return err
	}
	for agent := range w.Wave().All() {
		verdict := verdicts.of(agent.ID)
		if agent.Reached = verdict.claimed; verdict.notRun && (verdict.cancelled || w.Batch != "" && verdicts.anyFailed) {
			w.Halt("its wave was cut short")
			continue
		}
		// One that took the release and then fell silent may have been brought down by it, whatever expect_minions says.
		agent.Fault, agent.Excused = verdict.fault, w.excuses(agent.ID, !verdict.claimed)
		if verdict.cancelled {
			w.Halt("the job of its wave was cancelled")
		}
	}
	w.Judge()
	w.Phase, w.step.Deadline = rollout.Soaking, w.a.run.Now.Add(w.Soak)
	return nil
}

// soak waits for its time, and then starts the check.
func (w rolling) soak() (waits bool, err error) {
	if w.Stop != "" {
		return false, w.rollBack()
	} else if w.a.run.Now.Before(w.step.Deadline) {
		w.step.WakeAt = w.step.Deadline
		return true, nil
	}
	if value.Truth(w.HealthCheck) {
		matches, err := w.find(rollout.IDs(w.Wave().All(), rollout.Sound))
		if err == nil {
			w.Wave().CheckJID, err = w.launch(w.applying(w.HealthCheck, w.Pillar).request(false), matches, w.Release)
		}
		if err != nil {
			return false, err
		}
	}
	w.Phase = rollout.Checking
	return false, nil
}

func (w rolling) checked() error {
	verdicts, err := w.verdicts(faultOfCheck, w.Wave().CheckJID)
	if err != nil {
		return err
	}
	for agent := range w.Wave().All() {
		verdict := verdicts.of(agent.ID)
		if rollout.Sound(agent) && value.Truth(w.HealthCheck) && verdict.fault != "" {
			agent.Fault, agent.Excused = "the check: "+verdict.fault, w.excuses(agent.ID, false)
		}
		if verdict.cancelled {
			w.Halt("the job of its check was cancelled")
		}
		agent.Passed = rollout.Sound(agent)
	}
	w.Judge()
	switch {
	case w.Stop != "":
		// No wave begins once it has stopped; the rollback does.
		w.Phase = rollout.Due
	case w.At == len(w.Waves)-1:
		w.Phase = rollout.Over
	default:
		w.At, w.Phase = w.At+1, rollout.Due
	}
	return nil
}

// rollBack starts the rollback, if there is one, on the agents that were reached.
func (w rolling) rollBack() error {
	reached := rollout.IDs(w.All(), rollout.Reached)
	if !w.HasRollback || len(reached) == 0 {
		w.Phase = rollout.Over
		return nil
	}
	matches, err := w.find(reached)
	if err != nil {
		return err
	}
	w.Phase = rollout.RollingBack
	if !w.Rollback.previous {
		return w.launchRollback(w.applying(w.Rollback.sls, w.Rollback.pillar).request(false), matches, w.Release)
	}
	earlier, err := w.a.tx.ReleasesBefore(w.a.ctx, w.Release, reached)
	if err != nil {
		return err
	}
	covered := map[string]bool{}
	for _, each := range earlier {
		var stored release
		if err := json.Unmarshal(each.Call, &stored); err != nil {
			return err
		}
		w.a.tx.KeepFingerprints(stored.Secrets)
		request := dispatch.Request{Function: stored.Function, Args: value.Listify(stored.Args), Kwargs: stored.Kwargs}
		if err := w.launchRollback(request, matches.Among(each.Agents), each.ID); err != nil {
			return err
		}
		for _, agent := range each.Agents {
			covered[agent] = true
		}
	}
	for agent := range w.All() {
		if agent.Reached && !covered[agent.ID] {
			agent.Left = "it has no previous release"
		}
	}
	return nil
}

func (w rolling) launchRollback(request dispatch.Request, matches roster.Matches, release int64) error {
	jid, err := w.launch(request, matches, release)
	if jid != "" {
		w.RollbackJIDs = append(w.RollbackJIDs, jid)
	}
	return err
}

func (w rolling) rolledBack() error {
	verdicts, err := w.verdicts(faultOf, w.RollbackJIDs...)
	if err != nil {
		return err
	}
	for agent := range w.All() {
		if agent.Reached && agent.Left == "" {
			agent.Left = verdicts.of(agent.ID).fault
			agent.RolledBack = agent.Left == ""
		}
	}
	w.Phase = rollout.Over
	return nil
}

// find returns those of some agents whose keys are still accepted.
func (w rolling) find(agents []string) (roster.Matches, error) {
	if len(agents) == 0 {
		return roster.Matches{}, nil
	}
	return w.a.resolve(w.index, roster.Query{Target: value.From(agents), Type: target.List})
}

// launch makes a job that reads the commits of a release, and returns its id, or "" if there is no agent to get it.
func (w rolling) launch(request dispatch.Request, matches roster.Matches, release int64) (string, error) {
	if len(matches.Agents) == 0 {
		return "", nil
	}
	request.Target, request.TargetType, request.Matches = value.From(matches.IDs()), target.List, &matches
	request.Batch, request.BatchWait, request.Returners = w.Batch, w.BatchWait, w.Returners
	request.TTL = cmp.Or(w.TTL, w.Timeout)
	w.step.Latest = nil
	jobs, err := w.a.dispatch(w.index, request)
	if err != nil {
		return "", err
	}
	w.a.tx.PinRelease(jobs[0].JID, release)
	return jobs[0].JID, nil
}

// verdict is how one task of a rollout ended. Its fault is "" for a success.
type verdict struct {
	fault                      string
	claimed, notRun, cancelled bool
}

type verdicts struct {
	byAgent   map[string]verdict
	anyFailed bool
}

// of also judges an agent that got no task.
func (v verdicts) of(agent string) verdict {
	if known, ok := v.byAgent[agent]; ok {
		return known
	}
	return verdict{fault: "its key is no longer accepted"}
}

func (w rolling) verdicts(fault func(store.Task) string, jids ...string) (verdicts, error) {
	found := verdicts{byAgent: map[string]verdict{}}
	if len(jids) == 0 || jids[0] == "" {
		return found, nil
	}
	secrets := w.a.Host.Secrets
	tasks, err := w.a.tasksOf(w.index, func(task store.Task, _ bool) (any, bool) {
		return value.Shorten(strings.Join(strings.Fields(secrets.Text(fault(task))), " "), longestFault), false
	}, jids...)
	for _, task := range tasks {
		each := verdict{
			claimed: task.ClaimedAt != nil, notRun: task.NotRun(), cancelled: task.Status == store.TaskCancelled,
		}
		if task.Status != store.TaskReturned {
			each.fault = "it" + strings.TrimPrefix(dispatch.WhyNoReturn(task), task.Agent)
		} else {
			each.fault, _ = task.Return.(string)
		}
		found.byAgent[task.Agent], found.anyFailed = each, found.anyFailed || each.fault != "" && !each.notRun
	}
	return found, err
}

const longestFault = 200

// faultOf gives the first state that failed in a task that returned, or "" if it passed.
// An agent that is set to `test: True` succeeds without applying or checking anything, which is no pass.
func faultOf(task store.Task) string {
	byTag, isMapping := task.Return.(*value.Dict)
	succeeded := task.Success && isMapping
	for _, item := range byTag.Values() {
		result, _ := item.(*value.Dict)
		switch outcome, has := result.Lookup("result"); {
		case succeeded && has && outcome == nil:
			return fmt.Sprintf("'%s' was only a dry run, as under test: True", value.Str(result.Get("__id__")))
		case !succeeded && outcome == false:
			return fmt.Sprintf("'%s' failed: %s", value.Str(result.Get("__id__")),
				strings.Join(value.Strings(result.Get("comment")), " "))
		}
	}
	if succeeded {
		return ""
	}
	return fmt.Sprintf("retcode %d: %s", task.Retcode, strings.Join(value.Strings(task.Return), " "))
}

// faultOfCheck also refuses a check that rendered to nothing, since it has not looked at the agent.
func faultOfCheck(task store.Task) string {
	if states, isMapping := task.Return.(*value.Dict); isMapping && states.Len() == 0 {
		return "it has no states for this agent; where there is nothing to check, give it a test.nop"
	}
	return faultOf(task)
}

// result has what changed or failed as the release was applied, and each check and rollback that failed.
func (w rolling) result() (*state.Result, error) {
	var jids []string
	suffixes := map[string]string{}
	add := func(jid, suffix string) {
		if jid != "" {
			jids, suffixes[jid] = append(jids, jid), suffix
		}
	}
	for _, wave := range w.Waves {
		add(wave.ApplyJID, "")
		add(wave.CheckJID, " (check)")
	}
	for _, jid := range w.RollbackJIDs {
		add(jid, " (rollback)")
	}
	tasks, err := w.a.tasksOf(w.index, func(task store.Task, fits bool) (any, bool) {
		if suffixes[task.JID] != "" && faultOf(task) == "" {
			return value.NewDict(), false
		}
		return w.condense(task, fits)
	}, jids...)
	if err != nil {
		return nil, err
	}
	returns := value.NewDict()
	for _, task := range tasks {
		if task.Status == store.TaskReturned && value.Truth(task.Return) {
			returns.Set(task.Agent+suffixes[task.JID], task.Return)
		}
	}
	result := rolloutResult(w.Progress)
	if returns.Len() > 0 {
		result.Changes = value.DictOf("out", "highstate", "ret", returns)
	}
	// No one job stands for the step.
	w.step.Work = nil
	return result, nil
}

// keepRelease makes what a step rolled out the previous release of its agents, once the step as a whole has succeeded.
func (a *advance) keepRelease(ended *step) {
	if p := ended.Rollout; p != nil && p.Stop == "" && ended.Result.Verdict == state.Succeeded {
		a.tx.GiveRelease(p.Release, rollout.IDs(p.All(), rollout.Sound))
	}
}

func rolloutResult(p *rollout.Progress) *state.Result {
	return &state.Result{
		Verdict: state.VerdictOf(p.Stop == ""), Comment: p.Summary(), Extra: value.DictOf("rollout", p.Record()),
	}
}
