package autoscale

import (
	"errors"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/sys/awsapi"
	"github.com/brine-sh/brine/store"
)

// The results of a lifecycle action.
const (
	goOn    = "CONTINUE"
	abandon = "ABANDON"
)

// A group has at most 50 hooks. The limit keeps a flood of messages from growing a row.
const mostHolds = 50

// hook returns the name that the rule gives for one direction, or "" if it answers every hook that it hears of.
func (r *rule) hook(leaving bool) string {
	if leaving {
		return r.TerminateHook
	}
	return r.LaunchHook
}

func sameAs(action store.LifecycleAction) func(store.LifecycleAction) bool {
	return func(other store.LifecycleAction) bool {
		return other.Hook == action.Hook && other.Token == action.Token
	}
}

// hold notes that a lifecycle hook is said to hold the instance.
func (c *change) hold(r *rule, action store.LifecycleAction) {
	isOthers := action.Hook == "" || r.hook(action.Leaving) != "" && r.hook(action.Leaving) != action.Hook
	if !isOthers && len(c.Actions) < mostHolds && !slices.ContainsFunc(c.Actions, sameAs(action)) {
		c.Actions = append(c.Actions, action)
		c.wake()
	}
}

func isLeavingHold(action store.LifecycleAction) bool {
	return action.Leaving && !action.Heartbeat.IsZero()
}

func (t *tending) apiAction(action store.LifecycleAction) awsapi.Action {
	return awsapi.Action{Group: t.Group, Hook: action.Hook, Instance: t.ID, Token: action.Token}
}

// keepHolds sends the heartbeats that are due. The first also shows that the message was neither late nor made up.
func (t *tending) keepHolds() (failures error) {
	if t.Gone {
		return nil
	}
	for _, action := range t.Actions {
		if left := t.rule.Heartbeat - time.Since(action.Heartbeat); left > 0 {
			t.comeBack(left)
			continue
		}
		active, err := t.rule.api.Heartbeat(t.ctx, t.apiAction(action))
		if err == nil {
			err = t.update(func(c *change) error {
				c.noteHeartbeat(action, active)
				return nil
			})
		}
		failures = errors.Join(failures, err)
		t.comeBack(t.rule.Heartbeat)
	}
	return failures
}

func (c *change) noteHeartbeat(action store.LifecycleAction, active bool) {
	at := slices.IndexFunc(c.Actions, sameAs(action))
	if at < 0 {
		return
	}
	if !active {
		c.service.log.Info("a lifecycle action is over, or never was", "instance", c.ID, "hook", action.Hook)
		c.Actions = slices.Delete(c.Actions, at, at+1)
		return
	}
	// An instance that comes back from a warm pool is drained again when it next leaves.
	if c.Actions[at].Heartbeat.IsZero() && c.DrainSince == nil && c.LeavingSince == nil &&
		!slices.ContainsFunc(c.Actions, isLeavingHold) {
		c.DrainJID = ""
	}
	if !action.Leaving {
		c.LeavingSince = nil
	}
	c.Actions[at].Heartbeat = time.Now()
}

// verdict is the result that an action is due, or "" while it must wait.
func (t *tending) verdict(action store.LifecycleAction) string {
	switch {
	case action.Heartbeat.IsZero() || t.Gone:
		return ""
	case action.Leaving && t.isDrained():
		// Even after a failed drain: neither result stops a termination, and the other would skip the group's other
		// hooks.
		return goOn
	case action.Leaving:
		return ""
	}
	return map[string]string{
		store.InstanceConfigured: goOn, store.InstanceAdopted: goOn, store.InstanceFailed: abandon,
	}[t.Phase]
}

func (t *tending) releaseHolds() (failures error) {
	for _, action := range t.Actions {
		if result := t.verdict(action); result != "" {
			failures = errors.Join(failures, t.release(action, result))
		}
	}
	return failures
}

func (t *tending) release(action store.LifecycleAction, result string) error {
	active, err := t.rule.api.Complete(t.ctx, t.apiAction(action), result)
	if err != nil {
		return err
	}
	return t.update(func(c *change) error {
		if !slices.ContainsFunc(c.Actions, sameAs(action)) {
			return nil
		}
		c.Actions = slices.DeleteFunc(c.Actions, sameAs(action))
		if (action.Leaving || result == abandon) && action.Destination != warmPool {
			c.LeavingSince = new(time.Now())
			c.wake()
		}
		c.announce("released", "hook", action.Hook, "result", result, "late", !active, "leaving", action.Leaving,
			"origin", action.Origin, "destination", action.Destination)
		return nil
	})
}
