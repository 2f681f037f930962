package autoscale

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/riverqueue/river"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/sys/awsapi"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// sighting is an instance as EC2 has just described it.
type sighting struct {
	awsapi.Instance
	rule *rule
	// launched says that a message, or the instance itself, has told of a launch. event is that message's.
	launched bool
	event    string
}

// observe brings an instance's row in line with a sighting, and then applies more in the same transaction.
func (s *Service) observe(ctx context.Context, seen sighting, more func(*change) error) (store.Instance, error) {
	account, err := seen.rule.api.Account(ctx)
	if err != nil {
		return store.Instance{}, err
	}
	since, err := s.store.AutoscaleRuleSince(ctx, seen.rule.key())
	if err != nil {
		return store.Instance{}, err
	}
	namesake, err := s.namesake(ctx, seen.ID)
	if err != nil {
		return store.Instance{}, err
	}
	// One that was still booting when the rule came into force is new too.
	seen.launched = seen.launched || seen.LaunchTime.After(since.Add(-seen.rule.Timeout))
	return s.update(ctx, seen.ID, func(c *change) error {
		c.Account, c.Region = account, seen.rule.Region
		// One that has left for no listed group stays under its rule, which alone will notice its end.
		if group := seen.Tag(awsapi.GroupTag); seen.rule.covers(group) {
			c.Group = group
		}
		if err := c.observe(seen, namesake); err != nil || more == nil {
			return err
		}
		return more(c)
	})
}

// namesake returns the one accepted agent whose id holds an instance's id, or "". An operator must have accepted it.
func (s *Service) namesake(ctx context.Context, instance string) (name string, err error) {
	agents, err := s.roster.All(ctx)
	for _, agent := range agents {
		// A host that joined by a token may have chosen its id.
		if !agent.Accepted() || !holdsID(agent.Agent, instance) || agent.TrustedGrains().Has(wire.JoinedGrain) {
			continue
		} else if name != "" {
			return "", nil
		}
		name = agent.Agent
	}
	if name != "" && s.fleet.Autosigns(name) {
		return "", err
	}
	return name, err
}

func (c *change) observe(seen sighting, namesake string) error {
	before, isNew := c.Grain, c.Phase == ""
	c.MissingSince = nil
	// What is left of a terminated instance has lost the address that a drain may need.
	if isNew || !seen.Ended() {
		c.Grain = grainOf(c.Instance, seen.Instance)
	}
	if isNew {
		c.Agent = c.ID
		c.enter(store.InstanceUnmanaged, "")
	}
	// An answer from before a start must not make the next one look like another start.
	if launched := before.GetString("launch_time"); launched > c.Grain.GetString("launch_time") {
		c.Grain.Set("launch_time", launched)
	}
	restarted := !isNew && c.Grain.GetString("launch_time") > before.GetString("launch_time")
	if seen.Ended() && !c.Gone {
		c.Gone = true
		c.wake()
	}
	c.observeVolume(seen)
	switch {
	case c.PublicKey == "" && namesake != "":
		return c.adopt(namesake)
	case c.Gone:
		return nil
	case c.Phase == store.InstanceUnmanaged && seen.launched:
		return c.launch(seen)
	case restarted:
		c.restart(seen.rule)
	}
	if c.PublicKey != "" && !value.Equal(before, c.Grain) {
		c.announce("changed")
	}
	return c.vouch()
}

func (c *change) launch(seen sighting) error {
	warning, err := c.chooseName(seen.rule, seen.Instance)
	c.expect(seen.rule)
	details := []any{"event", seen.event}
	if warning != "" {
		details = append(details, "warning", warning)
	}
	c.announce("launched", details...)
	return err
}

// restart makes good what a stop has cut short, as a warm pool's does if no hook holds the instance.
func (c *change) restart(r *rule) {
	c.Spot, c.SpotDeadline = "", nil
	c.returnToService()
	if isDoubted(c.Instance) {
		c.doubt(r, c.Disk.Doubt.Replaced)
	}
	switch {
	case len(c.JIDs) == 0:
		c.expect(r)
	case c.Phase == store.InstanceFailed:
		c.configureAgain()
	case c.Phase == store.InstanceConfiguring:
		c.Restarted = true
	}
}

// expect starts, or starts again, the wait for an instance that has had no first job.
func (c *change) expect(r *rule) {
	if isReady(c.Instance) {
		return
	}
	if r.Bootstrap == bySSH && !needsInstall(c.Instance) {
		c.tx.Enqueue(InstallArgs{Instance: c.ID}, &river.InsertOpts{Queue: SSHQueue})
	}
	if c.PublicKey == "" {
		c.enter(store.InstanceLaunching, "")
	} else {
		c.enter(store.InstanceEnrolled, "")
	}
	c.wake()
}

// isAwaited tells whether an instance is yet to enrol, or its agent to connect.
func isAwaited(instance store.Instance) bool {
	return instance.Phase == store.InstanceLaunching || instance.Phase == store.InstanceEnrolled
}

// adopt takes an accepted agent for the instance's, as it is.
func (c *change) adopt(agent string) error {
	key, err := c.keyOf(agent)
	if err != nil {
		return err
	}
	if key.State != wire.KeyAccepted {
		return fmt.Errorf("no accepted agent is named %s", agent)
	}
	if other, err := c.tx.InstanceNamed(c.ctx, agent); err == nil && other.ID != c.ID {
		return fmt.Errorf("the agent %s belongs to the instance %s", agent, other.ID)
	} else if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	c.Agent, c.PublicKey, c.Disk.Doubt = agent, key.PublicKey, nil
	c.enter(store.InstanceAdopted, "")
	c.announce("adopted")
	c.wake()
	return c.vouch()
}

// vouch gives the instance's agent its grain.
func (c *change) vouch() error {
	if c.PublicKey == "" {
		return nil
	}
	key, err := c.keyOf(c.Agent)
	if err != nil || !owns(c.Instance, key) || key.PublicKey != c.PublicKey && c.service.fleet.Autosigns(c.Agent) {
		return err
	}
	c.tx.Wake(store.TopicKeys)
	return c.tx.SetTrustedGrain(c.ctx, c.Agent, "aws", c.Grain)
}

func grainOf(instance store.Instance, seen awsapi.Instance) *value.Dict {
	tags := value.NewDict()
	for _, tag := range slices.SortedFunc(slices.Values(seen.Tags), func(a, b awsapi.Tag) int {
		return cmp.Compare(a.Key, b.Key)
	}) {
		tags.Set(tag.Key, tag.Value)
	}
	return value.DictOf(
		"instance_id", seen.ID, "account", instance.Account, "region", instance.Region, "zone", seen.Zone,
		"group", instance.Group,
		"state", seen.State, "launch_time", timeText(seen.LaunchTime),
		"lifecycle", cmp.Or(seen.Lifecycle, "on-demand"),
		"instance_type", seen.Type, "image_id", seen.Image, "architecture", seen.Architecture, "vpc_id", seen.VPC,
		"subnet_id", seen.Subnet, "private_ip", seen.PrivateIP, "private_dns_name", seen.PrivateDNSName,
		"public_ip", seen.PublicIP, "tags", tags)
}
