package autoscale

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/brine-sh/brine/internal/sys/awsapi"
	"github.com/brine-sh/brine/store"
)

// retryAfter spaces out the tries of a step that AWS, or anything else, has failed.
const retryAfter = 5 * time.Second

// around varies a delay, so that jobs that failed together do not come back together.
func around(delay time.Duration) time.Duration { return delay/2 + rand.N(delay) }

// pollAfter is how soon to look again for an agent: ever less often.
func pollAfter(began time.Time) time.Duration {
	return min(max(time.Since(began)/10, 100*time.Millisecond), 30*time.Second)
}

// TendArgs asks for an instance's next steps.
type TendArgs struct {
	Instance string `json:"instance"`
	Turn     int64  `json:"turn"`
}

// Kind implements river.JobArgs.
func (TendArgs) Kind() string { return "autoscale_tend" }

// tending is one pass over an instance. Each step decides by Instance, and checks again under the lock.
type tending struct {
	store.Instance
	service *Service
	ctx     context.Context
	rule    *rule
	again   time.Duration
}

// Tend takes the steps that are due. It returns how soon the next one is, or 0 if none waits on the clock.
func (s *Service) Tend(ctx context.Context, args TendArgs) (again time.Duration, err error) {
	instance, err := s.store.Instance(ctx, args.Instance)
	if err != nil || instance.Turn != args.Turn || instance.Phase == store.InstanceTerminated {
		return 0, err
	}
	t := &tending{Instance: instance, service: s, ctx: ctx}
	t.rule, err = s.ruleFor(ctx, instance.Account, instance.Region, instance.Group)
	if t.rule == nil {
		return t.nextTry(err)
	}
	var failures error
	for _, step := range []func() error{
		t.keepHolds, t.watchDeparture, t.probe, t.giveUpDoubting, t.configure, t.giveUpWaiting, t.releaseHolds, t.drain,
		t.hurryDrain, t.retire,
	} {
		if err := step(); errors.Is(err, awsapi.ErrPutOff) {
			t.comeBack(around(retryAfter))
		} else {
			failures = errors.Join(failures, err)
		}
	}
	return t.nextTry(failures)
}

// nextTry says when to tend the instance again. It never gives up on an instance: River would, after its last attempt.
func (t *tending) nextTry(err error) (time.Duration, error) {
	if store.Unavailable(err) || t.ctx.Err() != nil {
		return 0, errors.Join(err, t.ctx.Err())
	} else if err != nil {
		t.service.log.Warn("a step for an instance failed, and will be tried again", "instance", t.ID, "cause", err)
		t.comeBack(around(retryAfter))
	}
	return t.again, nil
}

func (t *tending) comeBack(after time.Duration) {
	if after = max(after, time.Millisecond); t.again == 0 || after < t.again {
		t.again = after
	}
}

func (t *tending) update(apply func(*change) error) error {
	after, err := t.service.update(t.ctx, t.ID, apply)
	if err == nil {
		t.Instance = after
	}
	return err
}

// isUnsettled tells whether an instance has steps ahead that need no news from outside.
func isUnsettled(instance store.Instance) bool {
	return isAwaited(instance) || needsFirstJob(instance) || isDoubted(instance) || len(instance.Actions) > 0 ||
		instance.DrainSince != nil || instance.Gone
}
