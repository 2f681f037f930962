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

// launchWait is the one lifecycle state that is sure to be a launch's.
const launchWait = "Pending:Wait"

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

func (r *rule) namesHooks() bool { return r.LaunchHook != "" || r.TerminateHook != "" }

// holdIn notes the named hooks that may hold an instance in a lifecycle state. A heartbeat tells which does.
func (c *change) holdIn(r *rule, state string) {
	launch := store.LifecycleAction{Hook: r.LaunchHook}
	leave := store.LifecycleAction{Hook: r.TerminateHook, Leaving: true}
	var possible []store.LifecycleAction
	switch state {
	case launchWait:
		possible = append(possible, launch)
	case "Warmed:Pending:Wait":
		// It is on its way into a warm pool, either new or from service.
		launch.Destination, leave.Destination = warmPool, warmPool
		possible = append(possible, launch, leave)
	case "ReplacingRootVolume:Wait":
		leave.Destination, leave.Replacing = inGroup, true
		possible = append(possible, leave)
	case "Terminating:Wait", "Warmed:Terminating:Wait":
		possible = append(possible, leave)
	}
	for _, action := range possible {
		if slices.ContainsFunc(c.Actions, func(known store.LifecycleAction) bool { return known.Hook == action.Hook }) {
			return
		}
	}
	for _, action := range possible {
		c.hold(r, action)
	}
}

// beginHold takes the news that an action is truly active.
func (c *change) beginHold(r *rule, action store.LifecycleAction) {
	if action.Leaving {
		// This is another departure than the one that was last drained.
		if c.LeavingSince == nil && !slices.ContainsFunc(c.Actions, isLeavingHold) && !r.drainsOn(c.Spot) {
			c.forgetDrain()
		}
		return
	}
	c.returnToService()
	if action.Replacing {
		c.doubt(r, saysHook)
	} else if isReady(c.Instance) {
		c.doubt(r, "")
	}
}

func isLeavingHold(action store.LifecycleAction) bool {
	return action.Leaving && !action.Heartbeat.IsZero()
}

func (t *tending) apiAction(action store.LifecycleAction) awsapi.Action {
	return awsapi.Action{Group: t.Group, Hook: action.Hook, Instance: t.ID, Token: action.Token}
}

// verdict is the result that an action is due, or "" while it must wait.
func (t *tending) verdict(action store.LifecycleAction) string {
	phase, _ := progressOf(t.Instance)
	switch {
	case !isConfirmed(action) || t.Gone || action.Leaving && !t.isDrained():
		return ""
	case action.Leaving:
		return goOn
	case phase == store.InstanceFailed || t.Spot == interruption:
		return abandon
	case isReady(t.Instance) && !isDoubted(t.Instance):
		return goOn
	}
	return ""
}

func (t *tending) releaseHolds() (failures error) {
	for _, action := range t.Actions {
		if result := t.verdict(action); result != "" {
			failures = errors.Join(failures, t.release(action, result))
		}
	}
	if failures != nil {
		// A completion comes back sooner than the heartbeats that failed with it.
		t.comeBack(around(retryAfter / 3))
	}
	return failures
}

// afterFailedDrain abandons only where that may keep the instance. Elsewhere it would skip the group's other hooks.
func (t *tending) afterFailedDrain() (result string, err error) {
	groups, err := t.rule.api.Groups(t.ctx, t.Group)
	if awsapi.IsDenied(err) || len(groups) == 1 && groups[0].OnAbandon == "retain" {
		return abandon, nil
	}
	return goOn, err
}

func (t *tending) release(action store.LifecycleAction, result string) (err error) {
	if action.Leaving && t.DrainFailed {
		if result, err = t.afterFailedDrain(); err != nil {
			return err
		}
	}
	active, err := t.rule.api.Complete(t.ctx, t.apiAction(action), result)
	if err != nil {
		return err
	}
	return t.update(func(c *change) error {
		if !slices.ContainsFunc(c.Actions, sameAs(action)) {
			return nil
		}
		c.Actions = slices.DeleteFunc(c.Actions, sameAs(action))
		if endsInstance(action, result) {
			c.LeavingSince = new(time.Now())
			c.wake()
		}
		c.announce("released", "hook", action.Hook, "result", result, "late", !active, "leaving", action.Leaving,
			"origin", action.Origin, "destination", action.Destination)
		return nil
	})
}

// endsInstance tells whether a termination is to be expected after a result.
func endsInstance(action store.LifecycleAction, result string) bool {
	if action.Leaving {
		return result == goOn && action.Destination != warmPool && !action.Replacing
	}
	return result == abandon
}
