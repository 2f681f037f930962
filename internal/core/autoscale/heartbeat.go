package autoscale

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/sys/awsapi"
	"github.com/brine-sh/brine/store"
)

const (
	// safeHeartbeat suits any hook, since none can time out in under 30 seconds.
	safeHeartbeat = 15 * time.Second
	// hooksLast is how long a group's hooks are taken to stay as they are.
	hooksLast = 5 * time.Minute
	// lapse is how late a heartbeat may be, before the hook might have let go of the instance and taken it again.
	lapse = 5 * time.Minute
)

// isConfirmed tells whether AWS has lately said that an action is active.
func isConfirmed(action store.LifecycleAction) bool {
	return time.Since(action.Heartbeat) < action.Every+lapse
}

// keepHolds sends the heartbeats that are due. The first also shows that the message was neither late nor made up.
func (t *tending) keepHolds() (failures error) {
	if t.Gone {
		return nil
	}
	for _, action := range t.Actions {
		if left := action.Every - time.Since(action.Heartbeat); left > 0 {
			t.comeBack(left)
		} else if t.verdict(action) == "" {
			failures = errors.Join(failures, t.sendHeartbeat(action))
		}
	}
	return failures
}

func (t *tending) sendHeartbeat(action store.LifecycleAction) error {
	send := t.rule.api.Confirm
	if isConfirmed(action) {
		send = t.rule.api.Heartbeat
	}
	active, err := send(t.ctx, t.apiAction(action))
	if err != nil {
		return err
	}
	if active {
		action.Every = t.rule.heartbeatFor(t.ctx, t.Group, action.Hook)
		t.comeBack(action.Every)
	}
	return t.update(func(c *change) error {
		c.noteHeartbeat(t.rule, action, active)
		return nil
	})
}

func (c *change) noteHeartbeat(r *rule, action store.LifecycleAction, active bool) {
	at := slices.IndexFunc(c.Actions, sameAs(action))
	if at < 0 {
		return
	}
	if !active {
		c.service.log.Info("a lifecycle action is over, or never was", "instance", c.ID, "hook", action.Hook)
		c.Actions = slices.Delete(c.Actions, at, at+1)
		return
	}
	if !isConfirmed(c.Actions[at]) {
		c.beginHold(r, action)
	}
	c.Actions[at].Heartbeat, c.Actions[at].Every = time.Now(), action.Every
	// A hook holds an instance once. What reconciliation found is what a message has now told more of.
	if action.Token != "" {
		c.Actions = slices.DeleteFunc(c.Actions, sameAs(store.LifecycleAction{Hook: action.Hook}))
	}
}

type knownHooks struct {
	hooks []awsapi.Hook
	asked time.Time
}

// heartbeatFor returns the time to a hook's next heartbeat: by default up to a third of its timeout. That varies, so
// that instances that were launched together do not stay in step.
func (r *rule) heartbeatFor(ctx context.Context, group, name string) time.Duration {
	if r.Heartbeat != nil {
		return *r.Heartbeat
	}
	cached, _ := r.hooks.Load(group)
	known, _ := cached.(knownHooks)
	if time.Since(known.asked) > hooksLast {
		if hooks, err := r.api.Hooks(ctx, group); err == nil || awsapi.IsDenied(err) {
			known = knownHooks{hooks, time.Now()}
			r.hooks.Store(group, known)
		}
	}
	every := safeHeartbeat
	for _, hook := range known.hooks {
		if hook.Name == name && hook.Timeout > 0 {
			every = time.Duration(hook.Timeout) * time.Second / 3
		}
	}
	return every - rand.N(every/4)
}
