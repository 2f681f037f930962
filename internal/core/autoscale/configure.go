package autoscale

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// needsFirstJob also holds for an instance whose agent connects after it was given up on.
func needsFirstJob(instance store.Instance) bool {
	waits := instance.Phase == store.InstanceEnrolled || instance.Phase == store.InstanceFailed
	return waits && instance.PublicKey != "" && len(instance.JIDs) == 0 && !instance.Gone && !isDoubted(instance)
}

// isReady tells whether the disk that holds the instance's key is fit for service.
func isReady(instance store.Instance) bool {
	return instance.Phase == store.InstanceConfigured || instance.Phase == store.InstanceAdopted
}

// configureAgain gives an instance that has its key a new first job.
func (c *change) configureAgain() {
	c.JIDs, c.Restarted = nil, false
	c.enter(store.InstanceEnrolled, "")
	c.wake()
}

// configure starts the first job once the agent has reported its grains. The job commits with the instance's note of
// it, so there is one, whatever restarts.
func (t *tending) configure() error {
	if !needsFirstJob(t.Instance) {
		return nil
	}
	if connected, err := t.service.hasConnected(t.ctx, t.Instance); !connected {
		if t.Phase == store.InstanceEnrolled {
			t.comeBack(pollAfter(t.PhaseSince))
		}
		return err
	}
	var prepared []*dispatch.Prepared
	if t.rule.Configure {
		job, err := t.service.dispatcher.Prepare(t.ctx, t.firstJob())
		if err != nil {
			return err
		}
		prepared = append(prepared, job)
	}
	return t.update(func(c *change) error {
		if !needsFirstJob(c.Instance) {
			return nil
		}
		jobs, err := c.service.dispatcher.Insert(c.tx, prepared...)
		if len(jobs) == 0 {
			c.enter(store.InstanceConfigured, "")
			c.announce("configured")
			return err
		}
		c.JIDs = []string{jobs[0].JID}
		c.enter(store.InstanceConfiguring, "")
		c.announce("configuring", "jid", jobs[0].JID)
		return err
	})
}

func (s *Service) hasConnected(ctx context.Context, instance store.Instance) (bool, error) {
	presences, err := s.store.Presences(ctx, instance.Agent)
	return instance.PublicKey != "" && !isReplaced(instance) && presences[instance.Agent].Session != "", err
}

func (t *tending) firstJob() dispatch.Request {
	if t.rule.Orchestrate != "" {
		return t.orchestration(t.rule.Orchestrate, describe(t.Instance))
	}
	request := t.request("state.highstate")
	request.Target, request.TargetType = value.NewList(t.Agent), target.List
	if len(t.rule.SLS) > 0 {
		request.Function, request.Args = "state.sls", []any{value.From(t.rule.SLS)}
	}
	return request
}

func (t *tending) orchestration(name string, about *value.Dict) dispatch.Request {
	request := t.request("state.orchestrate")
	request.Kind, request.Args = wire.KindRunner, []any{name}
	request.Kwargs.Set("pillar", value.DictOf("autoscale", about))
	return request
}

func (t *tending) request(function string) dispatch.Request {
	request := dispatch.Request{
		Function: function, Kwargs: value.NewDict(), TTL: t.rule.Timeout, Caller: user,
		Metadata: value.DictOf("instance", t.ID),
	}
	if t.rule.SaltEnv != "" {
		request.Kwargs.Set("saltenv", t.rule.SaltEnv)
	}
	return request
}

// giveUpWaiting fails an instance that has not enrolled or connected in time. One that is stopped is not late.
func (t *tending) giveUpWaiting() error {
	if !isAwaited(t.Instance) || t.Gone || isStopped(t.Instance) {
		return nil
	}
	if left := time.Until(t.service.deadline(t.rule, t.PhaseSince)); left > 0 {
		t.comeBack(left)
		return nil
	}
	return t.update(func(c *change) error {
		if !c.PhaseSince.Equal(t.PhaseSince) {
			return nil
		}
		problem := fmt.Sprintf("it did not enrol within %s", t.rule.Timeout)
		if c.PublicKey != "" {
			problem = fmt.Sprintf("its agent did not connect within %s", t.rule.Timeout)
		}
		if c.Problem != "" {
			problem += ": " + c.Problem
		}
		c.fail(problem)
		return nil
	})
}

func isStopped(instance store.Instance) bool {
	state := instance.Grain.GetString("state")
	return state == "stopping" || state == "stopped"
}

// OnEnded notes the end of first jobs, of retries of them, of probes and of drains.
func (s *Service) OnEnded(ctx context.Context, tx *store.Tx, jobs []store.Job) error {
	if !s.InUse() {
		return nil
	}
	for _, job := range jobs {
		known, err := knownAs(ctx, tx, job)
		if err != nil {
			return err
		} else if known == "" {
			continue
		}
		instances, err := tx.InstancesOfJob(ctx, known)
		if err != nil {
			return err
		}
		for _, id := range instances {
			if _, err := s.updateIn(ctx, tx, id, func(c *change) error { return c.noteEnd(job, known) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// knownAs returns the jid by which an instance may know a job, or "". Any caller can write retry_of in a job's
// metadata, so the earlier job must name its retry too.
func knownAs(ctx context.Context, tx *store.Tx, job store.Job) (string, error) {
	metadata, _ := job.Metadata.(*value.Dict)
	if job.User == user.Name() && metadata.Has("instance") {
		return job.JID, nil
	} else if !metadata.Has("retry_of") {
		return "", nil
	}
	earlier, err := tx.Job(ctx, metadata.GetString("retry_of"))
	if errors.Is(err, store.ErrNotFound) || err == nil && earlier.RetriedBy != job.JID {
		return "", nil
	}
	return earlier.JID, err
}

// noteEnd takes the end of a job that is known to the instance, or that is a retry of one that is.
func (c *change) noteEnd(job store.Job, known string) error {
	succeeded := job.Status == store.JobSucceeded
	c.wake()
	if isDoubted(c.Instance) && known == c.Disk.Doubt.Probe {
		return c.noteProbe(job)
	}
	if known == c.DrainJID {
		c.DrainSince, c.DrainFailed = nil, !succeeded
		c.announce("drained", "jid", job.JID, "success", succeeded)
		return nil
	}
	if !slices.Contains(c.JIDs, job.JID) {
		c.JIDs = append(c.JIDs, job.JID)
	}
	if succeeded {
		c.Restarted = false
		c.enter(store.InstanceConfigured, "")
		c.announce("configured", "jid", job.JID)
		return nil
	} else if c.Restarted {
		c.configureAgain()
		return nil
	}
	tasks, err := c.tx.TaskStatuses(c.ctx, job.JID)
	outcome := job.Status
	if len(tasks) == 1 && tasks[0].Status != store.TaskReturned {
		outcome = "was " + tasks[0].Status
	}
	c.fail(fmt.Sprintf("its first job %s; the runner `jobs.retry %s` runs it again", outcome, job.JID), "jid", job.JID)
	return err
}
