package autoscale

import (
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/store"
)

// watchDeparture asks EC2 about an instance that a hook has let go. Only EC2's word removes a key: a message need not
// say that the instance is bound for a warm pool.
func (t *tending) watchDeparture() error {
	if t.LeavingSince == nil || t.Gone {
		return nil
	}
	waited := time.Since(*t.LeavingSince)
	if waited > noticePatience {
		return t.update(func(c *change) error {
			c.LeavingSince = nil
			return nil
		})
	}
	t.comeBack(min(max(waited/2, time.Second), 30*time.Second))
	seen, err := t.rule.api.Instance(t.ctx, t.ID)
	if err != nil || seen == nil || !seen.Ended() {
		return err
	}
	_, err = t.service.observe(t.ctx, sighting{Instance: *seen, rule: t.rule}, nil)
	return err
}

// isDrained also holds for an instance that needs no drain.
func (t *tending) isDrained() bool {
	return t.DrainSince == nil && (t.DrainJID != "" || t.rule.Drain == "" || t.PublicKey == "")
}

// drain runs the orchestration once for each departure: while a hook holds the instance, or else after its end.
func (t *tending) drain() error {
	if t.DrainSince != nil {
		return t.limitDrain()
	}
	held := slices.IndexFunc(t.Actions, isLeavingHold)
	if t.isDrained() || held < 0 && !t.Gone {
		return nil
	}
	about := describe(t.Instance)
	about.Set("alive", !t.Gone)
	about.Set("destination", "")
	if held >= 0 {
		about.Set("destination", t.Actions[held].Destination)
	}
	prepared, err := t.service.dispatcher.Prepare(t.ctx, t.orchestration(t.rule.Drain, about))
	if err != nil {
		return err
	}
	t.comeBack(t.rule.Timeout)
	return t.update(func(c *change) error {
		if c.DrainJID != "" {
			return nil
		}
		jobs, err := c.service.dispatcher.Insert(c.tx, prepared)
		c.DrainJID, c.DrainSince = jobs[0].JID, new(time.Now())
		c.announce("draining", "jid", c.DrainJID, "alive", about.Get("alive"), "destination", about.Get("destination"))
		return err
	})
}

// limitDrain cancels a drain that takes too long, so that it keeps neither the instance nor its key.
func (t *tending) limitDrain() error {
	if left := time.Until(t.service.deadline(t.rule, *t.DrainSince)); left > 0 {
		t.comeBack(left)
		return nil
	}
	t.service.log.Warn("a drain is cancelled, since it took longer than timeout", "instance", t.ID, "jid", t.DrainJID)
	t.comeBack(retryAfter)
	_, err := t.service.dispatcher.Cancel(t.ctx, t.DrainJID)
	return err
}

// retire removes a terminated instance's key, grains and mine data, and ends its tasks. Its history stays.
func (t *tending) retire() error {
	if !t.Gone || !t.isDrained() {
		return nil
	}
	return t.update(func(c *change) error {
		c.Actions = nil
		c.enter(store.InstanceTerminated, "")
		// Saved first, so that the jobs that end below are not taken for news of it.
		if err := c.tx.SaveInstance(c.Instance); err != nil {
			return err
		}
		err := c.removeAgent()
		c.announce("terminated")
		return err
	})
}

func (c *change) removeAgent() error {
	key, err := c.keyOf(c.Agent)
	if err != nil || !owns(c.Instance, key) {
		return err
	}
	removal := fleet.KeyChange{Keys: []fleet.ListedKey{{Agent: c.Agent, State: key.State, PublicKey: key.PublicKey}}}
	if _, err := c.service.fleet.ChangeKeysIn(c.ctx, c.tx, removal); err != nil {
		return err
	}
	lost, err := c.tx.LoseTasksOf(c.ctx, c.Agent)
	if err != nil {
		return err
	}
	return c.service.dispatcher.FollowUp(c.ctx, c.tx, lost)
}
