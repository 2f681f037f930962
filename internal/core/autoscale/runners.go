package autoscale

import (
	"context"
	"errors"
	"fmt"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/awsapi"
	"github.com/brine-sh/brine/store"
)

type groupArgs struct {
	Group string `arg:"group" help:"The group's name; needed if the groups' scripts differ."`
}

type instanceArgs struct {
	Instance string `arg:"instance,required" help:"The instance's id."`
}

type adoptArgs struct {
	instanceArgs
	Agent string `arg:"agent,required" help:"The id of the accepted agent that runs on it."`
}

var errNotInUse = errors.New("the server has no setting autoscale")

// Runners returns the runners named autoscale.
func (s *Service) Runners() []*module.Function {
	doc := func(name, summary, example string) decl.Doc {
		return decl.Doc{Name: "autoscale." + name, Summary: summary, Example: example}
	}
	return []*module.Function{
		module.Declare(doc("list",
			"List the groups' instances, with how far each has come and what it waits for.", ""), s.list),
		module.Declare(doc("reconcile", "Compare the groups with EC2 now, and list their instances.", ""), s.reconcileNow),
		module.Declare(doc("bootstrap_script", "Give the user data with which a group's instances enrol.",
			"group: web-blue"), s.bootstrapScript),
		module.Declare(doc("enrol", "Treat an instance whose agent is not connected as newly launched.",
			"instance: i-0123456789abcdef0"), s.enrolAgain),
		module.Declare(doc("adopt", "Take an accepted agent for an instance's, as it is.",
			"{instance: i-0123456789abcdef0, agent: web1}"), s.adoptByHand),
	}
}

func (s *Service) list(call *module.Call, _ module.NoArgs) (any, error) {
	instances, err := s.store.LiveInstances(call.Context)
	listed := value.NewDict()
	for _, instance := range instances {
		listed.Set(instance.ID, summarise(instance))
	}
	return listed, err
}

func summarise(instance store.Instance) *value.Dict {
	phase, problem := progressOf(instance)
	summary := value.DictOf("id", instance.Agent, "group", instance.Group, "phase", phase,
		"since", timeText(instance.PhaseSince), "jids", instance.JIDs)
	if isDoubted(instance) {
		summary.Set("since", timeText(instance.Disk.Doubt.Since))
	}
	if problem != "" {
		summary.Set("problem", problem)
	}
	if instance.Spot != "" {
		summary.Set("spot", instance.Spot)
	}
	if instance.DrainJID != "" {
		summary.Set("drain", instance.DrainJID)
	}
	hooks := value.NewList()
	for _, action := range instance.Actions {
		hooks.Append(action.Hook)
		summary.Set("held_by", hooks)
	}
	return summary
}

func (s *Service) reconcileNow(call *module.Call, none module.NoArgs) (_ any, failures error) {
	if !s.InUse() {
		return nil, errNotInUse
	}
	for _, r := range s.rules {
		err := s.reconcile(call.Context, r)
		if failures = errors.Join(failures, err); awsapi.IsThrottling(err) {
			break
		}
	}
	if failures != nil {
		return nil, failures
	}
	return s.list(call, none)
}

func (s *Service) bootstrapScript(_ *module.Call, args groupArgs) (any, error) {
	var chosen string
	for _, r := range s.rules {
		if r.Bootstrap != byUserData || args.Group != "" && !r.covers(args.Group) {
			continue
		}
		script, err := s.installer(r).UserData()
		if err != nil || args.Group != "" {
			return asUserData(script), err
		} else if chosen != "" && script != chosen {
			return nil, errors.New("the groups' scripts differ; name a group")
		}
		chosen = script
	}
	if chosen == "" {
		return nil, errors.New("the setting autoscale lists no such group with bootstrap: user-data")
	}
	return asUserData(chosen), nil
}

func (s *Service) enrolAgain(call *module.Call, args instanceArgs) (any, error) {
	return s.mend(call.Context, args.Instance, true, func(r *rule, c *change) error {
		presences, err := c.tx.Presences(c.ctx, c.Agent)
		if err != nil {
			return err
		} else if c.PublicKey != "" && presences[c.Agent].Online {
			return errors.New("the instance has enrolled, and its agent is connected; jobs.retry runs a first job again")
		}
		if len(c.JIDs) == 0 {
			c.expect(r)
		}
		c.doubt(r, saysOperator)
		return nil
	})
}

func (s *Service) adoptByHand(call *module.Call, args adoptArgs) (any, error) {
	return s.mend(call.Context, args.Instance, false, func(_ *rule, c *change) error {
		key, err := c.keyOf(c.Agent)
		if err != nil {
			return err
		}
		if c.PublicKey != "" && c.Agent != args.Agent && owns(c.Instance, key) {
			return fmt.Errorf("the instance has the agent %s; delete its key first", c.Agent)
		}
		return c.adopt(args.Agent)
	})
}

// mend applies an operator's decision to a running instance.
func (s *Service) mend(ctx context.Context, id string, launched bool, apply func(*rule, *change) error) (any, error) {
	instance, err := s.store.Instance(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("no listed group is known to have the instance %s; autoscale.reconcile looks again", id)
	} else if err != nil {
		return nil, err
	}
	r, err := s.ruleFor(ctx, instance.Account, instance.Region, instance.Group)
	if r == nil {
		return nil, errors.Join(fmt.Errorf("the group %s is not listed", instance.Group), err)
	}
	seen, err := r.api.Instance(ctx, id)
	if seen == nil || seen.Ended() {
		return nil, errors.Join(errors.New("EC2 does not list the instance as alive"), err)
	}
	instance, err = s.observe(ctx, sighting{Instance: *seen, rule: r, launched: launched},
		func(c *change) error { return apply(r, c) })
	return summarise(instance), err
}
