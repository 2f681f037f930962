package orchestrate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/orchestrate/plan"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/store"
)

type rebootStep struct {
	Name string `arg:"name" help:"Any name."`
	targeted
	Timeout time.Duration `arg:"timeout" default:"900" help:"Seconds in which every machine must be back."`
}

func (r rebootStep) start(a *advance, index int) (*state.Result, error) {
	if a.isDryRun(index) {
		return predicted("The machines of the target %s would be rebooted", value.Str(r.Target)), nil
	}
	if matched, err := r.send(a, index, dispatch.Request{Function: "system.reboot"}); err != nil {
		return nil, err
	} else if !matched {
		return r.nobody("Nothing was rebooted"), nil
	}
	rebooting := a.edit(index)
	presences, err := a.tx.Presences(a.ctx, rebooting.Agents...)
	rebooting.Boots, rebooting.Deadline = map[string]string{}, a.run.Now.Add(r.Timeout)
	rebooting.WakeAt = rebooting.Deadline
	for _, agent := range rebooting.Agents {
		rebooting.Boots[agent] = presences[agent].BootID
	}
	return nil, err
}

// seeBoots strikes off the agents that are back from a new boot, and wakes the steps that then await none. An agent's
// start event brings the run here, a moment before the agent is recorded as online.
func (a *advance) seeBoots() error {
	var agents []string
	for _, each := range a.steps {
		agents = slices.AppendSeq(agents, maps.Keys(each.Boots))
	}
	if len(agents) == 0 {
		return nil
	}
	presences, err := a.tx.Presences(a.ctx, agents...)
	for i, each := range a.steps {
		// Until the job has ended, a new boot could be one that came before the agent took the task.
		if each.Phase != plan.Running || len(each.Boots) == 0 || len(each.Awaited) > 0 {
			continue
		}
		remaining := maps.Clone(each.Boots)
		maps.DeleteFunc(remaining, func(agent, boot string) bool {
			return presences[agent].Online && presences[agent].BootID != boot
		})
		if len(remaining) < len(each.Boots) {
			a.edit(i).Boots = remaining
		}
		for agent, boot := range remaining {
			a.lookAgain = a.lookAgain || presences[agent].BootID != boot
		}
		if len(remaining) == 0 {
			a.edit(i).WakeAt = a.run.Now
		}
	}
	return err
}

func (r rebootStep) resume(a *advance, index int) (*state.Result, error) {
	rebooting := a.edit(index)
	tasks, err := a.tasksOf(index, keepIfItFits, rebooting.Work[0])
	if err != nil {
		return nil, err
	}
	// A machine that went down before its agent could answer may still come back; one that refused will not.
	faults := map[string]string{}
	for _, task := range tasks {
		if task.Status == store.TaskReturned && !task.Success {
			faults[task.Agent] = fmt.Sprintf("%s: %s", task.Agent, value.Str(task.Return))
		} else if task.Ended() && task.ClaimedAt == nil {
			faults[task.Agent] = dispatch.WhyNoReturn(task)
		}
	}
	rebooting.Boots = maps.Clone(rebooting.Boots)
	maps.DeleteFunc(rebooting.Boots, func(agent, _ string) bool { return faults[agent] != "" })
	if len(rebooting.Boots) > 0 && a.run.Now.Before(rebooting.Deadline) {
		return nil, nil
	}
	for agent := range rebooting.Boots {
		faults[agent] = fmt.Sprintf("%s was not back from a new boot within %g seconds", agent, r.Timeout.Seconds())
	}
	for _, id := range rebooting.Missing {
		faults[id] = whyMissing(rebooting, id)
	}
	rebooting.FailedParts = slices.Sorted(maps.Keys(faults))
	back := slices.DeleteFunc(slices.Clone(rebooting.Agents), func(agent string) bool { return faults[agent] != "" })
	result := &state.Result{Verdict: state.Succeeded, Comment: "Back from a new boot: " + strings.Join(back, ", ")}
	if len(faults) > 0 {
		result = failure("%s", strings.Join(slices.Sorted(maps.Values(faults)), "\n"))
	}
	if len(back) > 0 {
		result.Changes = value.DictOf("rebooted", back)
	}
	return result, nil
}
