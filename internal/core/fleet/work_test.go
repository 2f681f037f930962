package fleet_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

func (b *bench) poll(agent string, running ...int64) (offered, cancelled []int64) {
	work, err := b.links[agent].Poll(b.ctx, wire.Poll{Session: "first", Running: running})
	require.NoError(b, err)
	for _, task := range work.Tasks {
		offered = append(offered, task.ID)
	}
	return offered, work.Cancel
}

func TestATaskIsOfferedUntilItIsClaimed(t *testing.T) {
	b := newBench(t, nil, "web1")
	b.start(dispatch.Request{Target: "web1"})
	b.start(dispatch.Request{Target: "web1"})
	both, _ := b.poll("web1")
	require.Len(t, both, 2)
	again, _ := b.poll("web1")
	assert.Equal(t, both, again, "the first answer may have been lost")
	b.claim("web1", "first", both[0])
	rest, _ := b.poll("web1", both[0])
	assert.Equal(t, both[1:], rest)
}

func TestACancellationIsRepeatedForAsLongAsTheTaskRuns(t *testing.T) {
	b := newBench(t, nil, "web1")
	jid := b.start(dispatch.Request{Target: "web1"})
	task := b.take("web1")
	_, err := b.dispatcher.Cancel(b.ctx, jid, "tester")
	require.NoError(t, err)
	// This poll knows nothing of the task, so what it learns does not hold for the next.
	b.start(dispatch.Request{Target: "web1"})
	other := b.take("web1")
	for range 2 {
		_, cancelled := b.poll("web1", task, other)
		assert.Equal(t, []int64{task}, cancelled)
	}
}

func TestMoreTasksThanOnePollHoldsAllArriveInOrder(t *testing.T) {
	b := newBench(t, nil, "web1")
	for range store.TasksPerPoll + 1 {
		b.start(dispatch.Request{Target: "web1"})
	}
	most, _ := b.poll("web1")
	require.Len(t, b.claim("web1", "first", most...), store.TasksPerPoll)
	last, _ := b.poll("web1", most...)
	require.Len(t, last, 1)
	assert.IsIncreasing(t, append(most, last...))
}

func TestAForgeryInTheSameCommitHidesNoClaimAndNoResult(t *testing.T) {
	b := newBench(t, nil, "web1", "web2")
	jid := b.start(dispatch.Request{Target: "web1"})
	task := b.tasks(jid)[0].ID
	own := store.TaskClaim{Task: task, Agent: "web1", Session: "first"}
	var granted []store.TaskClaim
	require.NoError(t, b.db.Write(b.ctx, func(tx *store.Tx) error {
		claims := []store.TaskClaim{
			{Task: task, Agent: "web2", Session: "first"}, own, {Task: task, Agent: "web1", Session: "second"},
		}
		tx.ClaimTasks(claims, func(claim store.TaskClaim) { granted = append(granted, claim) })
		return nil
	}))
	assert.Equal(t, []store.TaskClaim{own}, granted)

	result := func(agent, text string) store.TaskResult {
		return store.TaskResult{Agent: agent, Result: wire.Result{Task: task, Return: value.Box{V: text}, Success: true}}
	}
	require.NoError(t, b.db.Write(b.ctx, func(tx *store.Tx) error {
		ended, jobs, err := tx.StoreResults(b.ctx, []store.TaskResult{
			result("web2", "forged"), result("web1", "true"), result("web1", "repeated"),
		})
		require.Len(t, ended, 1)
		assert.Equal(t, "true", ended[0].Return)
		require.Len(t, jobs, 1)
		assert.Zero(t, jobs[0].Unfinished)
		return err
	}))
	assert.Equal(t, "true", b.tasks(jid)[0].Return)
}

func TestACancellationWhoseSignalWasLostStillArrives(t *testing.T) {
	b := newBench(t, value.DictOf("agent_timeout", 2), "web1")
	b.start(dispatch.Request{Target: "web1"})
	task := b.take("web1")
	// So it is when a commit succeeds, and its answer is cut off.
	_, err := b.db.Pool().Exec(b.ctx, `UPDATE tasks SET status = 'cancelled', ended_at = now()`)
	require.NoError(t, err)
	_, cancelled := b.poll("web1", task)
	if cancelled == nil {
		_, cancelled = b.poll("web1", task)
	}
	assert.Equal(t, []int64{task}, cancelled)
}
