package autoscale

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/awsapi"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

func TestOnlyALongAbsenceMeansGone(t *testing.T) {
	b := newBench(t, "configure: false")
	b.round()
	b.connect()
	for _, b.state = range []string{"running", "", "running", "", "error", "error", "stopped", ""} {
		assert.Equal(t, store.InstanceConfigured, b.round(), b.state)
		b.age()
	}
	assert.Equal(t, store.InstanceTerminated, b.round())
	b.state = "running"
	assert.Equal(t, store.InstanceTerminated, b.round(), "nothing revives it")
	keys, err := b.fleet.Keys(t.Context())
	require.NoError(t, err)
	assert.Empty(t, keys)
}

func TestAnInstanceThatLeavesItsGroupIsStillWatched(t *testing.T) {
	b := newBench(t, "")
	b.round()
	b.group = "unlisted"
	assert.Equal(t, store.InstanceLaunching, b.round())
	b.state = "terminated"
	assert.Equal(t, store.InstanceTerminated, b.round())
}

func TestWhatRanBeforeItsRuleIsLeftAlone(t *testing.T) {
	b := newBench(t, "")
	b.launched = b.launched.Add(-time.Hour)
	assert.Equal(t, store.InstanceUnmanaged, b.round())
	again, err := b.Install(t.Context(), InstallArgs{theInstance})
	require.NoError(t, err)
	assert.Zero(t, again)
	_, err = b.enrolAgain(&module.Call{Context: t.Context()}, instanceArgs{theInstance})
	require.NoError(t, err)
	assert.Equal(t, store.InstanceLaunching, b.round())
}

func TestAStoppedInstanceIsNotLateAndAStartRenewsItsTime(t *testing.T) {
	b := newBench(t, "")
	b.state = "stopped"
	b.round()
	b.age()
	assert.Equal(t, store.InstanceLaunching, b.round())
	b.state, b.launched = "running", b.launched.Add(time.Minute)
	assert.Equal(t, store.InstanceLaunching, b.round())
	b.age()
	assert.Equal(t, store.InstanceFailed, b.round())
}

func TestRacesGiveOneKeyAndOneFirstJob(t *testing.T) {
	b := newBench(t, "")
	b.round()
	var racers sync.WaitGroup
	refusals := make([]error, 12)
	for i := range refusals {
		racers.Go(func() { refusals[i] = b.accept(fmt.Sprint("key ", i)) })
	}
	racers.Wait()
	for i, refusal := range refusals {
		assert.Equal(t, b.instance().PublicKey == fmt.Sprint("key ", i), refusal == nil)
	}
	require.NoError(t, b.fleet.Link(theInstance, "").Hello(t.Context(), wire.Hello{Session: "1"}))
	for range 12 {
		racers.Go(func() { b.round() })
	}
	racers.Wait()
	jobs, err := b.store.Jobs(t.Context(), store.JobFilter{})
	require.NoError(t, err)
	require.Len(t, jobs, 1)
	assert.Equal(t, []string{jobs[0].JID}, b.instance().JIDs)
}

func TestADrainThatHangsKeepsNoKey(t *testing.T) {
	b := newBench(t, "drain: slow")
	b.round()
	b.connect()
	assert.Equal(t, store.InstanceConfiguring, b.round())
	b.state = "terminated"
	assert.Equal(t, store.InstanceConfiguring, b.round())
	b.age()
	b.round()
	assert.Equal(t, store.InstanceTerminated, b.round())
	open, err := b.store.Jobs(t.Context(), store.JobFilter{Open: true})
	require.NoError(t, err)
	assert.Empty(t, open)
}

func TestAnIDThatAnyoneCouldClaimIsNotAdopted(t *testing.T) {
	for setting, phase := range map[string]string{
		"auto_accept: False": store.InstanceAdopted, "auto_accept: True": store.InstanceUnmanaged,
	} {
		b := newBench(t, "", setting)
		b.launched = b.launched.Add(-time.Hour)
		_, err := b.fleet.ChangeKeys(t.Context(), fleet.KeyChange{
			Keys: []fleet.ListedKey{{Agent: "web-" + theInstance, PublicKey: "key"}}, To: wire.KeyAccepted,
		})
		require.NoError(t, err)
		assert.Equal(t, phase, b.round(), setting)
	}
}

func TestAnOldInstanceEnrolsOnlyOnceAnOperatorAsks(t *testing.T) {
	b := newBench(t, "")
	b.launched = b.launched.Add(-24 * time.Hour)
	b.round()
	enrol := func() error {
		seen := sighting{Instance: awsapi.Instance{LaunchTime: b.launched}}
		_, err := b.update(t.Context(), theInstance, func(c *change) error { return c.acceptIfExpected(seen, "key") })
		return err
	}
	require.ErrorContains(t, enrol(), "autoscale.enrol")
	_, err := b.enrolAgain(&module.Call{Context: t.Context()}, instanceArgs{theInstance})
	require.NoError(t, err)
	require.NoError(t, enrol())
}
