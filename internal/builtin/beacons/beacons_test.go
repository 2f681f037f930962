package beacons_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/builtin/beacons"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/testkit/statetest"
)

func invoke(b *statetest.Bench, function string, args ...any) any {
	result, err := b.Call().Invoke(function, args, nil)
	require.NoError(b.T, err)
	return result
}

func newBench(t *testing.T) (b *statetest.Bench, reloads *atomic.Int64) {
	b, reloads = statetest.New(t, beacons.States(), beacons.Functions()), new(atomic.Int64)
	b.Observe = func() any { return value.Repr(invoke(b, "beacons.list", false)) }
	stop, err := control.Serve(t.Context(), b.Host.DataDir, func(context.Context, control.Request) (control.Reply, error) {
		reloads.Add(1)
		return control.Reply{}, nil
	})
	require.NoError(t, err)
	t.Cleanup(stop)
	return b, reloads
}

func TestStatesConvergeAndReachTheAgent(t *testing.T) {
	b, reloads := newBench(t)
	b.Converges("beacon.present", "name", "memusage", "percent", "90%")
	b.Converges("beacon.present", "name", "memusage", "percent", "80%", "interval", 5)
	b.Converges("beacon.disabled", "name", "memusage")
	assert.Equal(t, "{'memusage': [{'percent': '80%'}, {'interval': 5}, {'enabled': False}]}", b.Observe())
	b.Converges("beacon.enabled", "name", "memusage")
	b.Converges("beacon.absent", "name", "memusage")
	assert.EqualValues(t, 5, reloads.Load())
}

func TestOnlySavedChangesLast(t *testing.T) {
	b, _ := newBench(t)
	percent := func(n any) any { return value.NewList(value.DictOf("percent", n)) }
	invoke(b, "beacons.add", "memusage", percent(90))
	invoke(b, "beacons.save")
	invoke(b, "beacons.modify", "memusage", percent(80))
	invoke(b, "beacons.disable")
	assert.Equal(t, false, invoke(b, "beacons.modify", "memusage", percent("lots")).(*value.Dict).Get("result"))
	assert.Equal(t, "{'memusage': [{'percent': 80}], 'enabled': False}", b.Observe())
	invoke(b, "beacons.reset")
	assert.Equal(t, "beacons:\n  memusage:\n  - percent: 90\n", invoke(b, "beacons.list"))
}
