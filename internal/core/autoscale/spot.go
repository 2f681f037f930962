package autoscale

import (
	"context"
	"errors"
	"time"

	"github.com/brine-sh/brine/internal/sys/awsapi"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// The Spot notices.
const (
	rebalance    = "rebalance"
	interruption = "interruption"
)

// OnSpotNotice takes a notice that an agent has read from its own instance's metadata.
func (s *Service) OnSpotNotice(ctx context.Context, agent string, notice wire.SpotNotice) error {
	instance, err := s.store.InstanceNamed(ctx, agent)
	if errors.Is(err, store.ErrNotFound) {
		return refuse("the agent is not that of an instance of a listed group")
	} else if err != nil {
		return err
	}
	_, err = s.update(ctx, instance.ID, func(c *change) error {
		if key, err := c.keyOf(agent); err != nil {
			return err
		} else if !owns(c.Instance, key) {
			return refuse("the agent is not that of the instance %s", c.ID)
		}
		c.noteSpot(notice.Deadline, "")
		return nil
	})
	return err
}

// followUpSpot asks EC2 nothing: no call bears out a rebalance recommendation, and two minutes are short. EventBridge
// tells of all of an account's instances, so most that are unknown are simply others'.
func (s *Service) followUpSpot(ctx context.Context, notice NoticeArgs) error {
	known, err := s.store.Instance(ctx, notice.Instance)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if known.Account != notice.Account || known.Region != notice.Region || known.Phase == "" {
		s.log.Info("a Spot notice is about no instance of a listed group", "event", notice.Event,
			"instance", notice.Instance)
		return nil
	}
	_, err = s.update(ctx, known.ID, func(c *change) error {
		launched, _ := time.Parse(time.RFC3339, c.Grain.GetString("launch_time")) // grainOf wrote it.
		switch {
		case !isSpot(c.Instance):
			s.ignore(notice, "EC2 does not list it as a Spot instance")
		case notice.Sent.Add(awsapi.SpotWarning).Before(launched):
			s.ignore(notice, "the instance has been started since")
		case notice.Told == interruption:
			c.noteSpot(notice.Sent.Add(awsapi.SpotWarning), notice.Event)
		default:
			c.noteSpot(time.Time{}, notice.Event)
		}
		return nil
	})
	return err
}

func isSpot(instance store.Instance) bool { return instance.Grain.GetString("lifecycle") == "spot" }

// noteSpot takes an interruption, or without a deadline a rebalance recommendation, unless it is no news.
func (c *change) noteSpot(deadline time.Time, event string) {
	if c.Gone || c.Spot == interruption || c.Spot == rebalance && deadline.IsZero() {
		return
	}
	c.Spot = rebalance
	shown := ""
	if !deadline.IsZero() {
		deadline = time.Now().Add(min(time.Until(deadline), awsapi.SpotWarning)).Round(time.Second)
		c.Spot, c.SpotDeadline, c.LeavingSince, shown = interruption, &deadline, &deadline, timeText(deadline)
	}
	c.announce("spot", "notice", c.Spot, "deadline", shown, "event", event)
	c.wake()
}

func (r *rule) drainsOn(notice string) bool {
	return notice == interruption || notice == rebalance && r.DrainOnRebalance
}

// isDueSpotDrain lets a launch finish first if there is no hurry, or the first job would undo the drain.
func (t *tending) isDueSpotDrain() bool {
	launches := isAwaited(t.Instance) || t.Phase == store.InstanceConfiguring || isReplaced(t.Instance)
	return t.rule.drainsOn(t.Spot) && (t.Spot == interruption || !launches)
}

// hurryDrain ends the tasks of an instance that EC2 has taken back, so that its drain goes on to the steps elsewhere.
func (t *tending) hurryDrain() error {
	if t.Spot != interruption || !t.Gone || t.DrainSince == nil {
		return nil
	}
	t.comeBack(retryAfter)
	return t.update(func(c *change) error {
		key, err := c.keyOf(c.Agent)
		if err != nil || !owns(c.Instance, key) {
			return err
		}
		return c.aside(c.endTasks)
	})
}
