package autoscale

import (
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/store"
)

// watchDeparture asks EC2 about an instance that a hook has let go, or whose Spot deadline has come. Only EC2's word
// removes a key: a message need not say that the instance is bound for a warm pool.
func (t *tending) watchDeparture() error {
	if t.LeavingSince == nil || t.Gone {
		return nil
	}
	waited := time.Since(*t.LeavingSince)
	if waited < 0 {
		t.comeBack(-waited)
		return nil
	} else if waited > noticePatience {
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

// returnToService has an instance that comes back be drained again when it next leaves.
func (c *change) returnToService() {
	if c.Spot != interruption {
		c.LeavingSince = nil
		c.forgetDrain()
	}
}

func (c *change) forgetDrain() {
	if c.DrainJID != "" && c.DrainSince == nil {
		c.DrainJID, c.DrainFailed, c.Spot = "", false, ""
	}
}

// isDrained also holds for an instance that needs no drain.
func (t *tending) isDrained() bool {
	return t.DrainSince == nil && (t.DrainJID != "" || t.rule.Drain == "" || t.PublicKey == "")
}

// departure says why an instance is to be drained now, if it is, and where it goes.
func (t *tending) departure() (reason, destination string) {
	held := slices.IndexFunc(t.Actions, isLeavingHold)
	if held >= 0 {
		destination = t.Actions[held].Destination
	}
	switch {
	case t.isDueSpotDrain():
		return t.Spot, destination
	case destination == warmPool:
		return "warm_pool", destination
	case held >= 0 && t.Actions[held].Replacing:
		return "root_volume", destination
	case held >= 0 || t.Gone:
		return "termination", destination
	}
	return "", ""
}

// drain runs the orchestration once for each departure: on a Spot notice or while a hook holds the instance, or else
// after its end.
func (t *tending) drain() error {
	if t.DrainSince != nil {
		return t.limitDrain()
	}
	reason, destination := t.departure()
	if t.isDrained() || reason == "" {
		return nil
	}
	deadline := time.Now().Add(t.rule.Timeout)
	if t.SpotDeadline != nil && t.SpotDeadline.Before(deadline) && !t.Gone {
		deadline = *t.SpotDeadline
	}
	details := []any{"alive", !t.Gone, "destination", destination, "reason", reason, "deadline", timeText(deadline)}
	about := describe(t.Instance)
	about.Update(value.DictOf(details...))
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
		c.announce("draining", append(details, "jid", c.DrainJID)...)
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
	_, err := t.service.dispatcher.Cancel(t.ctx, t.DrainJID, "autoscale")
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
	return c.aside(func() error {
		if _, err := c.service.fleet.ChangeKeysIn(c.ctx, c.tx, removal); err != nil {
			return err
		}
		return c.endTasks()
	})
}

// endTasks ends the tasks of an agent whose machine, or disk, has gone.
func (c *change) endTasks() error {
	skipped, err := c.tx.SkipTasksOf(c.ctx, []string{c.Agent})
	if err != nil {
		return err
	}
	lost, err := c.tx.LoseTasksOf(c.ctx, c.Agent)
	if err != nil {
		return err
	}
	return c.service.dispatcher.FollowUp(c.ctx, c.tx, append(skipped, lost...))
}
