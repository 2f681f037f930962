package fleet_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/wire"
)

func TestALateClaimOfAReplacedSessionDoesNotRunForEver(t *testing.T) {
	b := newBench(t, nil, "web1")
	held, late := b.start(dispatch.Request{Target: "web1"}), b.start(dispatch.Request{Target: "web1"})
	holding := []int64{b.take("web1")}
	require.NoError(t, b.links["web1"].Hello(b.ctx, wire.Hello{
		Session: "second", Replaces: []string{"first"}, Holding: holding,
	}))
	b.take("web1")
	b.sweep()
	assert.Equal(t, []string{"failed", "interrupted"}, b.statuses(late))
	assert.Equal(t, []string{"running", "running"}, b.statuses(held))
}

func TestALateHelloOfAReplacedSessionInterruptsNothing(t *testing.T) {
	b := newBench(t, nil, "web1")
	require.NoError(t, b.links["web1"].Hello(b.ctx, wire.Hello{Session: "first", Replaces: []string{"earlier"}}))
	jid := b.start(dispatch.Request{Target: "web1"})
	b.take("web1")
	require.NoError(t, b.links["web1"].Hello(b.ctx, wire.Hello{Session: "earlier"}))
	b.sweep()
	assert.Equal(t, []string{"running", "running"}, b.statuses(jid))
	assert.Len(t, b.events("salt/minion/web1/start"), 1)
}
