package autoscale

// An instance keeps its id when its root volume is replaced, but its key and its configuration were on the old one.
// So a disk is in doubt when EC2 lists another volume, when a launch hook says that there is one, and whenever a launch
// hook holds an instance that was configured before. No launch hook continues during a doubt. It ends when the agent
// answers, which shows that the key is on this disk, or when another key enrols and the instance starts afresh.
//
// The old key stays until then, since a volume that was restored from a snapshot has it, and runs no user data.

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/riverqueue/river"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/sys/awsapi"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// Who says that a disk is replaced.
const (
	saysEC2      = "ec2"
	saysHook     = "hook"
	saysOperator = "operator"
)

func isDoubted(instance store.Instance) bool { return instance.Disk.Doubt != nil }

func isReplaced(instance store.Instance) bool {
	return isDoubted(instance) && instance.Disk.Doubt.Replaced != ""
}

func isOverdue(instance store.Instance) bool {
	return isDoubted(instance) && instance.Disk.Doubt.Overdue
}

// mayChangeKey holds for as long as a new instance could enrol.
func mayChangeKey(instance store.Instance) bool {
	return isReplaced(instance) && (!isOverdue(instance) || time.Since(instance.Disk.Doubt.Since) < bootLasts)
}

// isNewVolume goes by the time too, since EC2 may still list an earlier volume now and then.
func isNewVolume(disk store.Disk, root awsapi.Volume) bool {
	return root.ID != "" && root.ID != disk.Volume && !root.Attached.Before(disk.Attached)
}

func (c *change) observeVolume(seen sighting) {
	root := seen.RootVolume()
	if c.Gone || !isNewVolume(c.Disk, root) {
		return
	}
	isNews := c.Disk.Volume != "" && !c.Disk.Outdated
	c.Disk.Volume, c.Disk.Attached, c.Disk.Outdated = root.ID, root.Attached, false
	if isNews && c.Phase != store.InstanceUnmanaged {
		c.announce("replaced")
		c.returnToService()
		c.doubt(seen.rule, saysEC2)
	}
}

// doubt starts the wait for the agent's answer. If someone says that the disk is replaced, another key may enrol.
func (c *change) doubt(r *rule, replaced string) {
	if replaced != "" {
		c.HostKey = ""
	}
	if c.PublicKey == "" {
		c.expect(r)
		return
	}
	if replaced != "" && r.Bootstrap == bySSH && !needsInstall(c.Instance) {
		c.tx.Enqueue(InstallArgs{Instance: c.ID}, &river.InsertOpts{Queue: SSHQueue})
	}
	if earlier := c.Disk.Doubt; earlier != nil && (replaced == "" || earlier.Replaced == saysEC2) {
		replaced = earlier.Replaced
	}
	c.Disk.Doubt = &store.Doubt{Since: time.Now(), Replaced: replaced}
	c.wake()
}

// believeDisk takes proof that the key is on the present disk. A volume that is new all the same is configured again.
func (c *change) believeDisk() {
	if !isDoubted(c.Instance) {
		return
	}
	if c.Disk.Doubt.Replaced == saysEC2 && c.Phase != store.InstanceAdopted {
		c.configureAgain()
	}
	c.Disk.Doubt = nil
	c.wake()
}

// forgetOldDisk removes the agent of a disk that has been replaced, to make way for the new one's.
func (c *change) forgetOldDisk() error {
	if c.Disk.Doubt.Replaced != saysEC2 {
		c.announce("replaced")
	}
	c.Disk.Outdated, c.Disk.Doubt = c.Disk.Doubt.Replaced == saysHook, nil
	c.JIDs, c.Restarted = nil, false
	// An operator's rejection stands.
	if key, err := c.keyOf(c.Agent); err != nil || key.State == wire.KeyRejected {
		return err
	}
	return c.removeAgent()
}

// awaitNewDisk turns the refusal of a second key into a wait, if word of a new disk may be on its way.
func (s *Service) awaitNewDisk(ctx context.Context, r *rule, id string) error {
	instance, err := s.store.Instance(ctx, id)
	if err != nil {
		return err
	}
	state, err := r.api.State(ctx, id)
	if err != nil && !awsapi.IsDenied(err) {
		return err
	}
	relaunches := strings.HasPrefix(state, "Pending") && isReady(instance)
	if relaunches || strings.Contains(state, "RootVolume") || isDoubted(instance) && !isOverdue(instance) {
		return errors.New("the instance has another key, and EC2 lists no new root volume so far")
	}
	return errOtherKey
}

// probe pings the agent of a disk that is in doubt, once it seems to be there.
func (t *tending) probe() error {
	if !isDoubted(t.Instance) || t.Disk.Doubt.Probe != "" || t.Gone {
		return nil
	}
	since := t.Disk.Doubt.Since
	if presences, err := t.service.store.Presences(t.ctx, t.Agent); !presences[t.Agent].Online {
		if !isOverdue(t.Instance) {
			t.comeBack(pollAfter(since))
		}
		return err
	}
	request := t.request("test.ping")
	request.Target, request.TargetType, request.Kwargs = value.NewList(t.Agent), target.List, value.NewDict()
	prepared, err := t.service.dispatcher.Prepare(t.ctx, request)
	if err != nil {
		return err
	}
	return t.update(func(c *change) error {
		if !isDoubted(c.Instance) || c.Disk.Doubt.Probe != "" || !c.Disk.Doubt.Since.Equal(since) {
			return nil
		}
		jobs, err := c.service.dispatcher.Insert(c.tx, prepared)
		if err == nil {
			c.Disk.Doubt.Probe = jobs[0].JID
		}
		return err
	})
}

// noteProbe takes any answer for proof, a refusal to run the ping too.
func (c *change) noteProbe(job store.Job) error {
	c.Disk.Doubt.Probe = ""
	tasks, err := c.tx.TaskStatuses(c.ctx, job.JID)
	if len(tasks) == 1 && tasks[0].Status == store.TaskReturned {
		c.believeDisk()
	}
	return err
}

// giveUpDoubting fails an instance from which nothing has been heard in time. One that is stopped is not late.
func (t *tending) giveUpDoubting() error {
	if !isDoubted(t.Instance) || isOverdue(t.Instance) || t.Gone || isStopped(t.Instance) {
		return nil
	}
	since := t.Disk.Doubt.Since
	if left := time.Until(t.service.deadline(t.rule, since)); left > 0 {
		t.comeBack(left)
		return nil
	}
	return t.update(func(c *change) error {
		if isDoubted(c.Instance) && c.Disk.Doubt.Since.Equal(since) && !c.Disk.Doubt.Overdue {
			c.Disk.Doubt.Overdue = true
			_, problem := progressOf(c.Instance)
			c.announceFailure(problem)
		}
		return nil
	})
}

// progressOf returns the phase and the problem to show. The stored ones are about the disk that holds the key.
func progressOf(instance store.Instance) (phase, problem string) {
	if !isDoubted(instance) {
		return instance.Phase, instance.Problem
	}
	phase, problem = instance.Phase, "its agent has not answered since a launch hook took hold of it"
	if isReplaced(instance) {
		phase, problem = store.InstanceLaunching, "its new root volume has not enrolled"
	}
	if isOverdue(instance) {
		phase = store.InstanceFailed
	}
	if instance.Problem != "" {
		problem = fmt.Sprintf("%s: %s", problem, instance.Problem)
	}
	return phase, problem
}
