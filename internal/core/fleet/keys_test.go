package fleet_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

func TestASecondKeyUnderOneIDIsDenied(t *testing.T) {
	b := newBench(t, nil)
	own, other := newKey(t), newKey(t)
	assert.Equal(t, wire.KeyPending, b.offer("web1", own))
	assert.Equal(t, wire.KeyDenied, b.offer("web1", other))
	b.decide(wire.KeyAccepted, fleet.ListedKey{Agent: "web1", State: wire.KeyPending, PublicKey: own})
	assert.Equal(t, wire.KeyDenied, b.offer("web1", other))
	b.decide(wire.KeyRejected, fleet.ListedKey{Agent: "web1", State: wire.KeyDenied, PublicKey: other})
	assert.Equal(t, wire.KeyAccepted, b.offer("web1", own))
	assert.Len(t, b.events("salt/auth"), 2)
}

func TestADecisionAboutAKeyThatHasChangedDoesNothing(t *testing.T) {
	b := newBench(t, nil)
	seen := fleet.ListedKey{Agent: "web1", State: wire.KeyPending, PublicKey: newKey(t)}
	b.offer("web1", seen.PublicKey)
	b.decide("", seen)
	swapped := newKey(t)
	b.offer("web1", swapped)
	assert.Empty(t, b.decide(wire.KeyAccepted, seen))
	assert.Equal(t, wire.KeyPending, b.offer("web1", swapped))
}

func TestPendingKeysAreBounded(t *testing.T) {
	b := newBench(t, value.DictOf("max_pending_keys", 1))
	b.offer("web1", newKey(t))
	_, err := b.Offer(b.ctx, wire.KeyOffer{ID: "web2", PublicKey: newKey(t)})
	assert.ErrorContains(t, err, "max_pending_keys")
	_, err = b.Offer(b.ctx, wire.KeyOffer{ID: "../web2", PublicKey: newKey(t)})
	assert.True(t, wire.HasCode(err, wire.CodeInvalid))
}

func TestAnAgentThatLosesItsKeyLosesItsWork(t *testing.T) {
	b := newBench(t, nil, "web1")
	jid := b.start(dispatch.Request{Target: "web1"})
	keys, err := b.Keys(b.ctx)
	require.NoError(t, err)
	b.decide("", keys...)
	assert.Equal(t, []string{"failed", "skipped"}, b.statuses(jid))
	_, err = b.links["web1"].Pillar(b.ctx, wire.PillarRequest{})
	assert.ErrorIs(t, err, fleet.ErrKeyNotAccepted)

	b.decide(wire.KeyAccepted, fleet.ListedKey{Agent: "web1", PublicKey: newKey(t)})
	b.start(dispatch.Request{Target: "web1"})
	_, err = b.links["web1"].Poll(b.ctx, wire.Poll{Session: "first"})
	assert.ErrorIs(t, err, fleet.ErrKeyNotAccepted, "the old key's poll")
}
