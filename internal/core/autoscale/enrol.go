package autoscale

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/sys/awsapi"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

func refuse(format string, details ...any) error {
	return &wire.Failure{Code: wire.CodeRefused, Message: fmt.Sprintf(format, details...)}
}

var errOtherKey = refuse("the instance has enrolled already, with another key")

// Enrol accepts an instance's key on its identity document. The sender has proved that it holds the key.
func (s *Service) Enrol(ctx context.Context, enrolment wire.Enrolment, sender string) (wire.Enrolled, error) {
	identity, err := awsapi.VerifyIdentity(enrolment.Identity, s.certificates)
	var agent string
	if err != nil {
		err = refuse("%v", err)
	} else {
		agent, err = s.enrol(ctx, identity, enrolment.PublicKey)
	}
	if err == nil || store.Unavailable(err) {
		return wire.Enrolled{ID: agent}, err
	}
	if wire.HasCode(err, wire.CodeRefused) {
		if s.refusalLog.Allow() {
			s.log.Warn("an enrolment is refused", "instance", identity.Instance, "sender", sender, "cause", err)
		}
		return wire.Enrolled{}, err
	}
	if s.refusalLog.Allow() {
		s.log.Warn("an enrolment waits", "instance", identity.Instance, "sender", sender, "cause", err)
	}
	return wire.Enrolled{}, &wire.Failure{
		Code: wire.CodeUnavailable, Message: "EC2 does not vouch for the instance yet; the server's log has the cause",
	}
}

func (s *Service) enrol(ctx context.Context, identity awsapi.Identity, publicKey string) (agent string, err error) {
	seen, err := s.identify(ctx, identity)
	if err != nil {
		return "", err
	}
	if publicKey, err = s.checkKey(ctx, identity.Instance, publicKey); err != nil {
		return "", err
	}
	instance, err := s.observe(ctx, seen, func(c *change) error { return c.acceptIfExpected(seen, publicKey) })
	if instance.Phase == store.InstanceTerminated {
		return "", refuse("the instance is terminated")
	} else if errors.Is(err, errOtherKey) {
		return "", s.awaitNewDisk(ctx, seen.rule, seen.ID)
	}
	return instance.Agent, err
}

// identify asks EC2 about the instance of a genuine document, which any customer of AWS can have.
func (s *Service) identify(ctx context.Context, identity awsapi.Identity) (sighting, error) {
	api, err := s.clientFor(ctx, identity)
	if err != nil {
		return sighting{}, err
	}
	if known, err := s.store.Instance(ctx, identity.Instance); known.Phase == store.InstanceTerminated {
		return sighting{}, refuse("the instance is terminated")
	} else if err != nil && !errors.Is(err, store.ErrNotFound) {
		return sighting{}, err
	}
	seen, err := api.Instance(ctx, identity.Instance)
	switch {
	case err != nil:
		return sighting{}, err
	case seen == nil:
		return sighting{}, errors.New("EC2 lists no such instance")
	case seen.Ended():
		return sighting{}, refuse("the instance is terminated")
	case seen.Tag(awsapi.GroupTag) == "" && isYoung(*seen):
		return sighting{}, errors.New("EC2 lists the instance in no group")
	}
	r, err := s.ruleFor(ctx, identity.Account, identity.Region, seen.Tag(awsapi.GroupTag))
	if err == nil && (r == nil || r.Bootstrap != byUserData) {
		err = refuse("the instance is in no group that autoscale lists with bootstrap: user-data")
	}
	return sighting{Instance: *seen, rule: r, launched: isBooting(*seen)}, err
}

func (s *Service) clientFor(ctx context.Context, identity awsapi.Identity) (*awsapi.Client, error) {
	var failure error
	for _, r := range s.rules {
		if r.Region != identity.Region {
			continue
		}
		account, err := r.api.Account(ctx)
		if account == identity.Account && err == nil {
			return r.api, nil
		}
		failure = errors.Join(failure, err)
	}
	if failure != nil {
		return nil, failure
	}
	return nil, refuse("autoscale lists no group of the account %q", identity.Account)
}

// checkKey returns a key in its one spelling, unless another machine has it, as all that come from one image would.
func (s *Service) checkKey(ctx context.Context, instance, publicKey string) (string, error) {
	key, err := wire.DecodePublicKey(publicKey)
	if err != nil {
		return "", refuse("%v", err)
	}
	if publicKey, err = wire.EncodePublicKey(key); err != nil {
		return "", err
	}
	agents, err := s.roster.All(ctx)
	for _, agent := range agents {
		if !agent.Accepted() || agent.PublicKey != publicKey || holdsID(agent.Agent, instance) {
			continue
		}
		if owner, err := s.store.InstanceNamed(ctx, agent.Agent); err != nil && !errors.Is(err, store.ErrNotFound) {
			return "", err
		} else if owner.ID != instance {
			return "", refuse("the key belongs to the agent %s. If it came with the image, remove it from the image; "+
				"if that agent is this instance, use the runner autoscale.adopt", agent.Agent)
		}
	}
	return publicKey, err
}

// bootLasts is as long as the bootstrap script keeps trying, and a little longer.
const bootLasts = 90 * time.Minute

func isBooting(instance awsapi.Instance) bool {
	return time.Since(instance.LaunchTime) < bootLasts || time.Since(instance.RootVolume().Attached) < bootLasts
}

// acceptIfExpected keeps a program on a long-running instance that never enrolled from enrolling as it.
func (c *change) acceptIfExpected(seen sighting, publicKey string) error {
	if c.PublicKey == "" && c.Phase != store.InstanceLaunching && !isBooting(seen.Instance) {
		return refuse("the instance was launched long ago; run `brine run autoscale.enrol %s` on the server first", c.ID)
	}
	return c.accept(publicKey)
}

// accept binds the instance to one key for each disk: its document never expires, and any process on it can read that.
func (c *change) accept(publicKey string) error {
	switch {
	case c.PublicKey == publicKey:
		c.believeDisk()
		return nil
	case c.Gone:
		return refuse("the instance is terminated")
	case mayChangeKey(c.Instance):
		if err := c.forgetOldDisk(); err != nil {
			return err
		}
	case c.PublicKey != "":
		return errOtherKey
	}
	key, err := c.keyOf(c.Agent)
	if err != nil {
		return err
	}
	if key.State == wire.KeyAccepted || key.State == wire.KeyRejected {
		return refuse("another key is %s under the name %s; delete that key first", key.State, c.Agent)
	}
	if rejected, err := c.service.fleet.AutoRejects(c.Agent); err != nil {
		return err
	} else if rejected {
		return refuse("autoreject_file names %s", c.Agent)
	}
	seeded := fleet.KeyChange{Keys: []fleet.ListedKey{{Agent: c.Agent, PublicKey: publicKey}}, To: wire.KeyAccepted}
	if _, err := c.service.fleet.ChangeKeysIn(c.ctx, c.tx, seeded); err != nil {
		return err
	}
	c.PublicKey = publicKey
	c.enter(store.InstanceEnrolled, "")
	c.announce("enrolled", "finger", wire.Fingerprint(publicKey))
	c.wake()
	return c.vouch()
}
