package orchestrate_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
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

type compileFunc func(ctx context.Context, id string) (*value.Dict, error)

func (f compileFunc) Compile(ctx context.Context, id string, _ *value.Dict, _ wire.PillarRequest) (*value.Dict, error) {
	return f(ctx, id)
}

func (r *rig) sendGrains(ids ...string) {
	for _, id := range ids {
		r.report(id, wire.Report{Grains: value.DictOf("os", "Debian")})
	}
}

func TestCheapStepsNeedNoRiverJob(t *testing.T) {
	r := newRig(t, nil, "web1")
	r.sendGrains("web1")
	jid := r.start(nil, ping("one", "web1"), ping("two", "web*"), ping("three", "os:Debian", "tgt_type", "grain"))
	for range 3 {
		r.answer("web1")
	}
	assert.Equal(t, store.JobSucceeded, r.await(jid).Job.Status)
	assert.Zero(t, r.count(`SELECT count(*) FROM river_job`))
}

func TestASlowPillarTargetHoldsUpNoCommit(t *testing.T) {
	compiling, proceed := make(chan string, 10), make(chan struct{})
	r := newRig(t, compileFunc(func(ctx context.Context, id string) (*value.Dict, error) {
		compiling <- id
		select {
		case <-proceed:
		case <-ctx.Done():
		}
		return value.DictOf("role", strings.TrimRight(id, "12")), nil
	}), "db1", "web1")
	r.sendGrains("db1", "web1")
	r.startBackground()
	jid := r.start(nil, ping("one", "web1"), ping("beside", "db1", "parallel", true),
		ping("two", "role:db", "tgt_type", "pillar"))
	r.answer("web1")
	<-compiling
	// This result needs the run's lock too.
	r.answer("db1")
	assert.Equal(t, 2, r.count(`SELECT count(*) FROM run_steps WHERE status = 'succeeded'`))
	close(proceed)
	r.answer("db1")
	assert.Equal(t, store.JobSucceeded, r.await(jid).Job.Status)
	assert.Len(t, compiling, 1, "each pillar is compiled once")
}

func TestATargetSeesGrainsThatCameWithTheResultBeforeIt(t *testing.T) {
	r := newRig(t, nil, "web1")
	r.sendGrains("web1")
	r.startBackground()
	jid := r.start(nil, ping("set", "web1"), ping("use", "tier:live", "tgt_type", "grain"))
	r.report("web1", wire.Report{Grains: value.DictOf("tier", "live"), Results: r.result("web1", true, true)})
	require.Zero(t, r.count(`SELECT count(*) FROM run_steps WHERE status = 'failed'`))
	r.answer("web1")
	assert.Equal(t, store.JobSucceeded, r.await(jid).Job.Status)
}

func TestARetryMatchesAgainTheAgentsWhosePillarFailed(t *testing.T) {
	var mended atomic.Bool
	r := newRig(t, compileFunc(func(_ context.Context, id string) (*value.Dict, error) {
		if id != "db1" && !mended.Load() {
			return nil, fmt.Errorf("no pillar for %s", id)
		}
		return value.DictOf("role", strings.TrimRight(id, "12")), nil
	}), "db1", "db2", "web1")
	r.sendGrains("db1", "db2", "web1")
	r.startBackground()
	run := r.start(nil, ping("wipe", "role:db", "tgt_type", "pillar"))
	r.answer("db1")
	assert.Contains(t, value.Str(r.await(run).Tasks[0].Return), "the pillar of web1 does not compile")
	job, err := r.runs.Dispatcher.Start(r.ctx, dispatch.Request{
		Function: "test.ping", Target: "role:db", TargetType: "pillar", Caller: dispatch.Trusted("tester"),
	})
	require.NoError(t, err)
	r.answer("db1")
	mended.Store(true)
	for _, jid := range []string{run, job.JID} {
		retry, err := r.retry(jid)
		require.NoError(t, err)
		r.answer("db2")
		assert.Equal(t, store.JobSucceeded, r.await(retry).Job.Status)
	}
	assert.Equal(t, 2, r.count(`SELECT count(*) FROM tasks WHERE agent = 'db1'`))
	assert.Zero(t, r.count(`SELECT count(*) FROM tasks WHERE agent = 'web1'`))
}

func (r *rig) retry(jid string) (string, error) {
	call := module.NewCall(r.ctx, r.runs.Host, module.Job{Function: "jobs.retry", User: "tester"})
	started, err := call.Run(r.runners.Lookup("jobs.retry"), []any{jid}, nil)
	named, _ := started.(*value.Dict)
	return named.GetString("jid"), err
}

func TestOnlyOneOfManyRetriesAtOnceStarts(t *testing.T) {
	r := newRig(t, nil, "web1")
	jid := r.start(nil, ping("deploy", "web1"))
	r.report("web1", wire.Report{Results: r.result("web1", false, false)})
	errs := make([]error, 8)
	var callers sync.WaitGroup
	for i := range errs {
		callers.Go(func() { _, errs[i] = r.retry(jid) })
	}
	callers.Wait()
	job, err := r.db.Job(r.ctx, jid)
	require.NoError(t, err)
	refusals := slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	require.Len(t, refusals, 7)
	for _, err := range refusals {
		assert.ErrorContains(t, err, "already been retried as "+job.RetriedBy+", which is still under way")
	}
	assert.Equal(t, 2, r.count(`SELECT count(*) FROM runs`))
}

func TestResultsPastWhatOneValueHoldsAreAllStoredAndJudged(t *testing.T) {
	large := strings.Repeat("x", 15<<20)
	var ids []string
	for len(ids)*len(large) <= value.MaxPrinted {
		ids = append(ids, fmt.Sprintf("web%02d", len(ids)))
	}
	r := newRig(t, nil, ids...)
	r.startBackground()
	jid := r.start(nil, ping("all", "*"), ping("after", ids[0]))
	last := ids[len(ids)-1]
	for _, id := range ids {
		r.report(id, wire.Report{Results: r.result(id, large, id != last)})
	}
	r.answer(ids[0])
	task := r.await(jid).Tasks[0]
	assert.Equal(t, len(ids), r.count(`SELECT count(*) FROM tasks WHERE status = 'returned' AND agent LIKE 'web%'`)-1)
	assert.False(t, task.Truncated, "a command line fails on a result that is cut short")
	result := task.Return.(*value.Dict).Values()[0].(*value.Dict).Values()[0].(*value.Dict)
	assert.Contains(t, result.Get("comment"), "failed on minions: "+last+" ")
	returns := result.GetDict("changes").GetDict("ret")
	assert.Equal(t, len(ids), returns.Len())
	assert.Len(t, returns.GetString(last), len(large), "a failure gets the room first")
	assert.True(t, returns.GetDict(ids[0]).Has("too large to show; see the job"))
}

func waitFor(id, tag string, arguments ...any) *value.Dict {
	return step(id, "salt.wait_for_event",
		append([]any{"name", tag, "id_list", []any{"x"}, "timeout", 3000}, arguments...)...)
}

func TestAWaitingRunIsNotTouchedUntilItsEvent(t *testing.T) {
	r := newRig(t, nil, "web1")
	r.startBackground()
	idle := r.start(nil, waitFor("wait", "rare/*"))
	require.Eventually(t, func() bool {
		return r.count(
			`SELECT count(*) FROM river_job WHERE finalized_at IS NULL AND scheduled_at < now() + interval '40 minutes'`) == 0
	}, patience, 10*time.Millisecond, "its only River job sleeps until its deadline")
	const version = `SELECT xmin::text::bigint FROM runs WHERE jid = $1`
	before := r.count(version, idle)
	for range 5 {
		other := r.start(nil, waitFor("wait", "common/*"))
		r.emit("common/news", "x")
		assert.Equal(t, store.JobSucceeded, r.await(other).Job.Status)
	}
	assert.Equal(t, before, r.count(version, idle))
	r.emit("rare/news", "x")
	assert.Equal(t, store.JobSucceeded, r.await(idle).Job.Status)
}

func TestAnEventThatCameWhileNoServerLookedStillCounts(t *testing.T) {
	r := newRig(t, nil, "web1")
	jid := r.start(nil, waitFor("wait", "rare/*"))
	_, err := r.db.Pool().Exec(r.ctx, `DELETE FROM river_job`)
	require.NoError(t, err)
	r.emit("rare/news", "x")
	r.startBackground()
	assert.Equal(t, store.JobSucceeded, r.await(jid).Job.Status)
}

func TestRetentionSparesOnlyWhatARunUnderWayNeeds(t *testing.T) {
	r := newRig(t, nil, "web1")
	r.emit("wanted/too early", "x")
	open := r.start(nil, ping("first", "web1"), step("ask", "salt.approval"), waitFor("wait", "wanted/*"))
	r.answer("web1")
	r.emit("wanted/news", "x")
	unrelated := r.start(nil, ping("only", "web1"))
	r.answer("web1")
	r.emit("last", "x")
	horizon, err := r.db.Horizon(r.ctx, 0)
	require.NoError(t, err)
	for removed := 1; removed > 0; {
		jobs, jobsErr := r.db.PruneJobs(r.ctx, horizon, 1)
		events, eventsErr := r.db.PruneEvents(r.ctx, horizon, 1)
		require.NoError(t, errors.Join(jobsErr, eventsErr))
		removed = jobs + events
	}
	assert.Zero(t, r.count(`SELECT count(*) FROM jobs WHERE $1 IN (jid, parent_jid)`, unrelated))
	assert.Equal(t, 2, r.count(`SELECT count(*) FROM jobs WHERE $1 IN (jid, parent_jid)`, open))
	assert.Equal(t, 2, r.count(`SELECT count(*) FROM events WHERE chain NOT IN (SELECT chain FROM jobs)`),
		"the last, and the wanted one")
	_, err = module.NewCall(r.ctx, r.runs.Host, module.Job{}).Run(r.runners.Lookup("jobs.approve"), []any{open}, nil)
	require.NoError(t, err)
	assert.Equal(t, store.JobSucceeded, r.await(open).Job.Status)
}
