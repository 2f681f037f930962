package worker_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/internal/agent/worker"
	"github.com/brine-sh/brine/internal/wire"
)

func TestAJobThatYieldsGoesOnInTheNextProcessAndHoldsOthersBack(t *testing.T) {
	r := newRig(t)
	var ran atomic.Int32
	alone := make(chan error)
	r.functions["other"] = func(context.Context) any { return int(ran.Add(1)) }
	r.functions["upgrade"] = func(ctx context.Context) any {
		alone <- r.Yield(ctx, "jid1")
		return "unsent"
	}
	r.server.add("upgrade")
	r.start()
	assert.NoError(t, <-alone)
	r.server.add("other")
	r.until(func() bool { return slices.Contains(r.started, "other") })
	r.stop()

	r.carried = worker.Carried{JID: "jid1", Session: "next", Alone: true}
	r.functions["upgrade"] = func(ctx context.Context) any {
		alone <- r.Complete(ctx, wire.Task{JID: "own", Function: "proof"})
		return "unsent"
	}
	r.start()
	assert.NoError(t, <-alone)
	r.stop()
	assert.Len(t, r.server.events, 1)
	assert.Empty(t, r.server.results)
	assert.Zero(t, ran.Load())

	r.carried.Alone = false
	delete(r.functions, "upgrade")
	r.start()
	assert.Equal(t, "upgrade", r.result(1).Return.V)
	assert.Equal(t, 1, r.result(2).Return.V)
	r.server.with(func() {
		last := r.server.hellos[len(r.server.hellos)-1]
		assert.Equal(t, "next", last.Session)
		assert.NotContains(t, last.Replaces, "next")
	})
}

func TestAJobThatYieldedIsInterruptedUnlessItIsCarried(t *testing.T) {
	r := newRig(t)
	alone := make(chan error)
	r.functions["upgrade"] = func(ctx context.Context) any {
		alone <- r.Yield(ctx, "jid1")
		return "unsent"
	}
	r.server.add("upgrade")
	r.start()
	assert.NoError(t, <-alone)
	r.stop()
	r.start()
	assert.True(t, r.result(1).Interrupted)
}
