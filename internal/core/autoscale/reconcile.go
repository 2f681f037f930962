package autoscale

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/sys/awsapi"
	"github.com/brine-sh/brine/store"
)

// absenceMeansGone is how long EC2 must fail to list an instance, without any error. AWS asks for five minutes.
const absenceMeansGone = 10 * time.Minute

func isYoung(seen awsapi.Instance) bool { return time.Since(seen.LaunchTime) < absenceMeansGone }

// ReconcileArgs asks for one rule's instances to be compared with EC2's.
type ReconcileArgs struct {
	Rule string `json:"rule"`
}

// Kind implements river.JobArgs.
func (ReconcileArgs) Kind() string { return "autoscale_reconcile" }

// Rounds returns how often each rule is to be reconciled.
func (s *Settings) Rounds() map[ReconcileArgs]time.Duration {
	rounds := map[ReconcileArgs]time.Duration{}
	for _, r := range s.rules {
		rounds[ReconcileArgs{r.key()}] = r.ReconcileEvery
	}
	return rounds
}

// Reconcile mends what lost messages have left undone. A failure is only logged: the next round is the retry.
func (s *Service) Reconcile(ctx context.Context, args ReconcileArgs) {
	for _, r := range s.rules {
		if r.key() != args.Rule {
			continue
		}
		if err := s.reconcile(ctx, r); err != nil && ctx.Err() == nil {
			s.log.Warn("groups could not be compared with EC2", "groups", r.Groups, "region", r.Region, "cause", err)
		}
	}
}

// round is one reconciliation of one rule.
type round struct {
	*Service
	ctx     context.Context
	rule    *rule
	account string
	// unseen holds the rule's live instances that the listing has not yet shown.
	unseen map[string]store.Instance
	// states holds the lifecycle states, if the rule names hooks.
	states map[string]string
}

func (s *Service) reconcile(ctx context.Context, r *rule) (failures error) {
	o := &round{Service: s, ctx: ctx, rule: r, unseen: map[string]store.Instance{}}
	// The rows come before the listing, so that an instance that comes between the two is not missed from it.
	if err := o.readRows(); err != nil {
		return err
	}
	members, err := r.api.GroupMembers(ctx)
	if err != nil {
		return errors.Join(err, o.findHoldsAlone())
	}
	members = slices.DeleteFunc(members, func(seen awsapi.Instance) bool { return !o.isOurs(seen.Tag(awsapi.GroupTag)) })
	var alive []string
	for _, member := range members {
		if !member.Ended() {
			alive = append(alive, member.ID)
		}
	}
	failures = o.readStates(alive)
	for _, member := range members {
		failures = errors.Join(failures, o.compare(member))
	}
	for _, instance := range o.unseen {
		failures = errors.Join(failures, o.lookFor(instance))
	}
	return failures
}

func (o *round) readRows() (err error) {
	if _, err := o.store.AutoscaleRuleSince(o.ctx, o.rule.key()); err != nil {
		return err
	}
	if o.account, err = o.rule.api.Account(o.ctx); err != nil {
		return err
	}
	live, err := o.store.LiveInstances(o.ctx)
	for _, instance := range live {
		if instance.Account == o.account && instance.Region == o.rule.Region && o.isOurs(instance.Group) {
			o.unseen[instance.ID] = instance
		}
	}
	return err
}

func (o *round) readStates(instances []string) (err error) {
	if o.rule.namesHooks() {
		o.states, err = o.rule.api.States(o.ctx, instances)
	}
	return err
}

func (o *round) isHeld(instance string) bool { return strings.HasSuffix(o.states[instance], ":Wait") }

// findHoldsAlone serves the known instances when the listing fails, as it may while any one zone is disrupted.
func (o *round) findHoldsAlone() error {
	failures := o.readStates(slices.Collect(maps.Keys(o.unseen)))
	for id := range o.unseen {
		if o.isHeld(id) {
			_, err := o.update(o.ctx, id, o.catchUp)
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

func (o *round) catchUp(c *change) error {
	c.holdIn(o.rule, o.states[c.ID])
	if isUnsettled(c.Instance) {
		c.wake()
	}
	return nil
}

// isOurs is false for a group that an earlier rule lists, or may list.
func (o *round) isOurs(group string) bool {
	first, _ := o.ruleFor(o.ctx, o.account, o.rule.Region, group)
	return first == o.rule
}

func (o *round) compare(seen awsapi.Instance) error {
	known, isLive := o.unseen[seen.ID]
	delete(o.unseen, seen.ID)
	if !isLive && seen.Ended() {
		// It matters only if it has left a key behind.
		if namesake, err := o.namesake(o.ctx, seen.ID); namesake == "" {
			return err
		}
	}
	if isLive && !o.isHeld(seen.ID) {
		if settled, err := o.isSettled(known, seen); settled || err != nil {
			return err
		}
	}
	launched := o.states[seen.ID] == launchWait
	_, err := o.observe(o.ctx, sighting{Instance: seen, rule: o.rule, launched: launched}, o.catchUp)
	return err
}

// isSettled spares a transaction for each instance of which nothing is new, which is nearly all.
func (o *round) isSettled(known store.Instance, seen awsapi.Instance) (bool, error) {
	if isUnsettled(known) || known.MissingSince != nil || isNewVolume(known.Disk, seen.RootVolume()) ||
		!value.Equal(known.Grain, grainOf(known, seen)) {
		return false, nil
	}
	if known.PublicKey == "" {
		namesake, err := o.namesake(o.ctx, known.ID)
		return namesake == "", err
	}
	// A key that was deleted and accepted again has lost its grain.
	agent, err := o.roster.Cached(o.ctx, known.Agent)
	return !agent.Accepted() || !owns(known, agent.Key) || agent.TrustedGrains().Has("aws"), err
}

// lookFor asks by id for an instance that is in no group now: it was detached, or ended long ago, or EC2 lags.
func (o *round) lookFor(known store.Instance) error {
	seen, err := o.rule.api.Instance(o.ctx, known.ID)
	if err != nil {
		return err
	} else if seen != nil {
		return o.compare(*seen)
	}
	_, err = o.update(o.ctx, known.ID, func(c *change) error {
		if c.MissingSince == nil {
			c.MissingSince = new(time.Now())
		} else if time.Since(*c.MissingSince) > absenceMeansGone {
			c.Gone = true
			c.wake()
		}
		return nil
	})
	return err
}
