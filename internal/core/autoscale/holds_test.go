package autoscale

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

const namedHooks = "launch_hook: join, terminate_hook: leave"

// inService returns a bench whose instance is configured.
func inService(t *testing.T, settings string) *bench {
	b := newBench(t, settings)
	b.round()
	b.connect()
	b.round()
	b.finish(b.instance().JIDs[0], true)
	require.Equal(t, store.InstanceConfigured, b.round())
	return b
}

func (b *bench) replaceVolume() {
	b.volume, b.attached = b.volume+"0", b.attached.Add(time.Minute)
}

func (b *bench) answerProbe() {
	b.round()
	b.finish(b.instance().Disk.Doubt.Probe, true)
}

func TestANewDiskIsConfiguredOnceWhateverTellsOfItFirst(t *testing.T) {
	for _, order := range []string{"EKH", "EHK", "HKE", "HEK", "EK"} {
		t.Run(order, func(t *testing.T) {
			b := inService(t, namedHooks)
			b.hook, b.lifecycle = "join", "Pending:Wait"
			for _, step := range order {
				switch step {
				case 'E':
					b.replaceVolume()
				case 'H':
					b.tell(toldLaunching, store.LifecycleAction{Hook: "join", Token: "t", Replacing: true})
				case 'K':
					b.connectWith("new key")
				}
				b.round()
				require.Empty(t, b.results)
			}
			if isDoubted(b.instance()) {
				b.answerProbe()
			}
			require.Equal(t, store.InstanceConfiguring, b.round())
			b.finish(b.instance().JIDs[0], true)
			assert.Equal(t, store.InstanceConfigured, b.round())
			assert.Equal(t, []string{goOn}, b.results)
			assert.Equal(t, 2, b.count("state.highstate"))
			assert.ErrorIs(t, b.accept("third key"), errOtherKey)
		})
	}
}

func TestABlankDiskOfWhichNothingTellsIsNotReleased(t *testing.T) {
	b := inService(t, namedHooks)
	b.hook, b.lifecycle = "join", "Pending:Wait"
	b.round()
	assert.Empty(t, b.results)
	require.ErrorIs(t, b.accept("new key"), errOtherKey)
	assert.NotErrorIs(t, b.awaitNewDisk(t.Context(), b.rules[0], theInstance), errOtherKey, "user data tries again")
	b.age()
	assert.Equal(t, store.InstanceFailed, b.round())
	assert.Equal(t, []string{abandon}, b.results)

	b.presence(false)
	_, err := b.enrolAgain(&module.Call{Context: t.Context()}, instanceArgs{theInstance})
	require.NoError(t, err)
	b.connectWith("new key")
	assert.Equal(t, store.InstanceConfiguring, b.round())
}

func TestARestoredDiskKeepsItsKeyAndIsConfiguredAgain(t *testing.T) {
	b := inService(t, "")
	old, attached := b.volume, b.attached
	b.replaceVolume()
	assert.Equal(t, store.InstanceLaunching, b.round())
	b.answerProbe()
	assert.Equal(t, store.InstanceConfiguring, b.round())
	b.volume, b.attached = old, attached
	assert.Equal(t, store.InstanceConfiguring, b.round(), "a stale answer is no other replacement")
	assert.ErrorIs(t, b.accept("new key"), errOtherKey)
}

func TestAWaitThatNoMessageToldOfIsDrained(t *testing.T) {
	for state, reason := range map[string]string{
		"Terminating:Wait": "termination", "Warmed:Pending:Wait": "warm_pool", "ReplacingRootVolume:Wait": "root_volume",
	} {
		b := inService(t, namedHooks+", drain: drain")
		b.hook, b.lifecycle = "leave", state
		b.round()
		assert.Equal(t, reason, b.drainIsTold("reason"))
		assert.Empty(t, b.results)
		b.finish(b.instance().DrainJID, true)
		b.round()
		assert.Equal(t, []string{goOn}, b.results)
	}
}

func TestAFailedDrainIsAbandonedWhereThatMayKeepTheInstance(t *testing.T) {
	for policy, result := range map[string]string{"retain": abandon, "denied": abandon, "terminate": goOn} {
		b := inService(t, namedHooks+", drain: drain")
		b.hook, b.lifecycle, b.onAbandon = "leave", "Terminating:Wait", policy
		b.round()
		b.finish(b.instance().DrainJID, false)
		b.round()
		assert.Equal(t, []string{result}, b.results, policy)
	}
}

func TestHooksAreAnsweredWhileEC2Fails(t *testing.T) {
	b := inService(t, namedHooks)
	b.state, b.hook, b.lifecycle = "error", "leave", "Terminating:Wait"
	b.round()
	assert.Equal(t, []string{goOn}, b.results)
}

func TestHeartbeatsFollowTheHooksTimeout(t *testing.T) {
	b := newBench(t, namedHooks)
	b.hook, b.lifecycle = "join", "Pending:Wait"
	b.round()
	assert.InDelta(t, 175, b.instance().Actions[0].Every.Seconds(), 25)
}

func TestAFirstJobThatAStopCutShortRunsAgain(t *testing.T) {
	for _, order := range []string{"FS", "SF"} {
		b := newBench(t, "")
		b.round()
		b.connect()
		b.round()
		for _, step := range order {
			if step == 'F' {
				b.finish(b.instance().JIDs[0], false)
			} else {
				b.launched = b.launched.Add(time.Minute)
			}
			b.round()
		}
		require.Equal(t, store.InstanceConfiguring, b.round(), order)
		b.finish(b.instance().JIDs[0], false)
		for _, lag := range []time.Duration{-time.Minute, time.Minute} {
			b.launched = b.launched.Add(lag)
			assert.Equal(t, store.InstanceFailed, b.round(), "only another start runs it again")
		}
		assert.Equal(t, 2, b.count("state.highstate"))
	}
}

func TestSpotNoticesStartOneDrain(t *testing.T) {
	b := inService(t, namedHooks+", drain: drain")
	b.tell(interruption, store.LifecycleAction{})
	b.round()
	assert.Zero(t, b.count("state.orchestrate"), "an instance on demand is never interrupted")

	b.market = "spot"
	b.round()
	b.tell(rebalance, store.LifecycleAction{})
	b.round()
	assert.Equal(t, rebalance, b.drainIsTold("reason"))
	b.finish(b.instance().DrainJID, true)
	b.hook, b.lifecycle = "leave", "Terminating:Wait"
	b.round()
	assert.Equal(t, []string{goOn}, b.results)
	b.tell(interruption, store.LifecycleAction{})
	b.state = "terminated"
	assert.Equal(t, store.InstanceTerminated, b.round())
	assert.Equal(t, 1, b.count("state.orchestrate"))
}

func TestARebalanceWaitsForTheFirstJob(t *testing.T) {
	b := newBench(t, "drain: drain")
	b.round()
	b.connect()
	require.NoError(t, b.OnSpotNotice(t.Context(), theInstance, wire.SpotNotice{}))
	b.round()
	assert.Empty(t, b.instance().DrainJID)
	b.finish(b.instance().JIDs[0], true)
	b.round()
	assert.NotEmpty(t, b.instance().DrainJID)
}

func TestAnInterruptionsDrainOutlivesItsInstance(t *testing.T) {
	b := inService(t, "drain: drain, drain_on_rebalance: false")
	require.NoError(t, b.OnSpotNotice(t.Context(), theInstance, wire.SpotNotice{}))
	b.round()
	assert.Empty(t, b.instance().DrainJID)
	deadline := time.Now().Add(time.Minute).Truncate(time.Second)
	require.NoError(t, b.OnSpotNotice(t.Context(), theInstance, wire.SpotNotice{Deadline: deadline}))
	b.round()
	assert.Equal(t, timeText(deadline), b.drainIsTold("deadline"))

	step := b.ping()
	b.state = "terminated"
	assert.Equal(t, store.InstanceConfigured, b.round())
	tasks, err := b.store.TaskStatuses(t.Context(), step)
	require.NoError(t, err)
	assert.Equal(t, store.TaskSkipped, tasks[0].Status)
	b.finish(b.instance().DrainJID, true)
	assert.Equal(t, store.InstanceTerminated, b.round())
}

func TestOnlyATrueRetryStandsForTheFirstJob(t *testing.T) {
	b := newBench(t, namedHooks)
	b.hook, b.lifecycle = "join", "Pending:Wait"
	b.round()
	b.connect()
	b.round()
	first := b.instance().JIDs[0]
	claimToRetry := func() string {
		job, err := b.dispatcher.Start(t.Context(), dispatch.Request{
			Function: "test.ping", Target: "*", Caller: dispatch.Trusted("ann"), Metadata: value.DictOf("retry_of", first),
		})
		require.NoError(t, err)
		return job.JID
	}
	b.finish(claimToRetry(), true)
	assert.Equal(t, store.InstanceConfiguring, b.round())
	require.Empty(t, b.results)

	b.finish(first, false)
	retry := claimToRetry()
	require.NoError(t, b.store.Write(t.Context(), func(tx *store.Tx) error {
		return tx.MarkRetried(t.Context(), first, retry)
	}))
	b.finish(retry, true)
	assert.Equal(t, store.InstanceConfigured, b.round())
	assert.Equal(t, []string{goOn}, b.results)
}
