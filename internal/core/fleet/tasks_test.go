package fleet_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

func TestAWaitingPollHoldsNoConnectionAndGetsTheTask(t *testing.T) {
	b := newBench(t, nil, "web1")
	polled := make(chan wire.Work)
	go func() {
		work, _ := b.links["web1"].Poll(b.ctx, wire.Poll{Session: "first"})
		polled <- work
	}()
	require.Eventually(t, func() bool {
		require.NoError(t, b.RecordPresence(b.ctx))
		presences, err := b.db.Presences(b.ctx)
		return err == nil && presences["web1"].Online && b.db.Pool().Stat().AcquiredConns() == 0
	}, time.Minute, 5*time.Millisecond)
	marked := value.Marked("007", value.Raw)
	jid := b.start(dispatch.Request{Target: "web*", Args: []any{marked}})
	work := <-polled
	require.Len(t, work.Tasks, 1)
	assert.Equal(t, jid, work.Tasks[0].JID)
	assert.Equal(t, []any{marked}, work.Tasks[0].Args.Items)
}

func TestATaskIsClaimedByOneSessionOfItsOwnAgent(t *testing.T) {
	b := newBench(t, nil, "web1", "web2")
	task := b.tasks(b.start(dispatch.Request{Target: "web1"}))[0].ID
	assert.Empty(t, b.claim("web2", "first", task))
	assert.Equal(t, []int64{task}, b.claim("web1", "first", task))
	assert.Equal(t, []int64{task}, b.claim("web1", "first", task), "a repeated claim")
	assert.Empty(t, b.claim("web1", "second", task))
}

func TestAResultCountsOnceAndOnlyFromItsAgent(t *testing.T) {
	b := newBench(t, nil, "web1", "web2")
	jid := b.start(dispatch.Request{Target: "web*"})
	first, second := b.take("web1"), b.take("web2")
	b.finish("web1", second, true)
	b.finish("web1", first, true)
	b.finish("web1", first, false)
	assert.Equal(t, []string{"running", "returned", "running"}, b.statuses(jid))
	b.finish("web2", second, true)
	assert.Equal(t, []string{"succeeded", "returned", "returned"}, b.statuses(jid))
	returns := b.events("salt/job/" + jid + "/ret/web1")
	require.Len(t, returns, 1)
	assert.Equal(t, "web1", returns[0].Data.Get("return"))
}

func TestAnUnknownIDFailsTheJob(t *testing.T) {
	b := newBench(t, nil, "web1")
	jid := b.start(dispatch.Request{Target: "web1,wbe2", TargetType: "list"})
	b.finish("web1", b.take("web1"), true)
	assert.Equal(t, []string{"failed", "returned"}, b.statuses(jid))
	_, err := b.dispatcher.Start(b.ctx, dispatch.Request{
		Function: "test.ping", Target: "wbe2", Caller: dispatch.Trusted("tester"),
	})
	assert.EqualError(t, err, "no accepted agent is named wbe2")
}

func TestUnknownGrainsMatchNeitherWay(t *testing.T) {
	b := newBench(t, nil, "web1", "web2")
	b.report("web1", wire.Report{Grains: value.DictOf("role", "db", "id", "web2", "aws", "forged")})
	for _, expression := range []string{"not G@role:web", "G@id:web1", "not G@aws:forged"} {
		tasks := b.tasks(b.start(dispatch.Request{Target: expression, TargetType: "compound"}))
		require.Len(t, tasks, 1, expression)
		assert.Equal(t, "web1", tasks[0].Agent, expression)
	}
}

func TestATaskPastItsDeadlineNeverStarts(t *testing.T) {
	b := newBench(t, nil, "web1")
	jid := b.start(dispatch.Request{Target: "web1"})
	b.age(time.Minute)
	assert.Empty(t, b.claim("web1", "first", b.tasks(jid)[0].ID))
	b.sweep()
	assert.Equal(t, []string{"failed", "expired"}, b.statuses(jid))
}

func TestAnOutageCountsTowardsNoLimit(t *testing.T) {
	b := newBench(t, nil, "web1", "web2")
	require.NoError(t, b.links["web1"].Hello(b.ctx, wire.Hello{Session: "first"}))
	jid := b.start(dispatch.Request{Target: "web*", TTL: 10 * time.Minute})
	b.take("web1")
	b.age(time.Hour)
	require.NoError(t, b.dispatcher.Sweep(b.ctx, b.Settings.AgentTimeout), "a sweep may come before the first heartbeat")
	_, err := b.db.Heartbeat(b.ctx, b.dispatcher.BuiltInAgent)
	require.NoError(t, err)
	b.sweep()
	assert.Equal(t, []string{"running", "running", "queued"}, b.statuses(jid))
}

func TestASilentAgentsTaskIsLostAndItsLateResultChangesNothing(t *testing.T) {
	b := newBench(t, nil, "web1")
	require.NoError(t, b.links["web1"].Hello(b.ctx, wire.Hello{Session: "first"}))
	jid := b.start(dispatch.Request{Target: "web1"})
	task := b.take("web1")
	b.age(6 * time.Minute)
	b.sweep()
	b.finish("web1", task, true)
	assert.Equal(t, []string{"failed", "lost"}, b.statuses(jid))
	assert.Equal(t, "web1", b.tasks(jid)[0].Return)
}

func TestANewSessionInterruptsWhatItDoesNotHold(t *testing.T) {
	b := newBench(t, nil, "web1")
	cut, finished := b.start(dispatch.Request{Target: "web1"}), b.start(dispatch.Request{Target: "web1"})
	b.take("web1")
	held := b.take("web1")
	for range 2 {
		require.NoError(t, b.links["web1"].Hello(b.ctx, wire.Hello{Session: "second", Holding: []int64{held}}))
	}
	b.finish("web1", held, true)
	assert.Equal(t, []string{"failed", "interrupted"}, b.statuses(cut))
	assert.Equal(t, []string{"succeeded", "returned"}, b.statuses(finished))
	assert.Len(t, b.events("salt/minion/web1/start"), 1)
}

func TestABatchKeepsItsSizeAndStopsAtAFailure(t *testing.T) {
	b := newBench(t, nil, "a", "b", "c", "d", "e")
	jid := b.start(dispatch.Request{Target: "*", Batch: "40%", FailHard: true})
	tasks := b.tasks(jid)
	first, second := b.take("a"), b.take("b")
	assert.Empty(t, b.claim("c", "first", tasks[2].ID))
	b.finish("a", first, true)
	third := b.take("c")
	assert.Empty(t, b.claim("d", "first", tasks[3].ID))
	b.finish("b", second, false)
	assert.Equal(t, []string{"running", "returned", "returned", "running", "skipped", "skipped"}, b.statuses(jid))
	b.finish("c", third, true)
	assert.Equal(t, "failed", b.statuses(jid)[0])
}

func TestCancellingReachesTheAgent(t *testing.T) {
	b := newBench(t, nil, "web1", "web2")
	jid := b.start(dispatch.Request{Target: "web*"})
	task := b.take("web1")
	count, err := b.dispatcher.Cancel(b.ctx, jid, "tester")
	require.NoError(t, err)
	assert.Equal(t, 2, count)
	work, err := b.links["web1"].Poll(b.ctx, wire.Poll{Session: "first", Running: []int64{task}})
	require.NoError(t, err)
	assert.Equal(t, []int64{task}, work.Cancel)
	assert.Empty(t, b.claim("web2", "first", b.tasks(jid)[1].ID))
	assert.Equal(t, []string{"cancelled", "cancelled", "cancelled"}, b.statuses(jid))
}
