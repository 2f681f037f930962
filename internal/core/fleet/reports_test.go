package fleet_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

func TestAnAgentsEventsArriveOnceAndUnderItsOwnName(t *testing.T) {
	b := newBench(t, nil, "web1")
	jid := b.start(dispatch.Request{Target: "web1"})
	forged := value.DictOf("id", "db1")
	report := wire.Report{Events: []wire.Event{
		{ID: "1", Kind: wire.EventSent, Tag: "app/ready", Data: value.Box{V: forged}, Preload: forged, CauseJID: jid},
		{ID: "2", Kind: wire.EventBeacon, Tag: "salt/beacon/web1/load/", Data: value.Box{V: forged}},
		{ID: "3", Kind: wire.EventSent, Tag: "salt/minion/db1/start"},
		{ID: "4", Kind: wire.EventSent, Tag: "two\nlines"},
	}}
	for range 2 {
		assert.Len(t, b.report("web1", report).Refused, 2)
	}
	for _, tag := range []string{"app/ready", "salt/beacon/web1/load/"} {
		require.Len(t, b.events(tag), 1)
		assert.Equal(t, "web1", b.events(tag)[0].Data.Get("id"))
	}
	assert.Empty(t, b.events("salt/minion/db1/start"))
	job, err := b.db.Job(b.ctx, jid)
	require.NoError(t, err)
	assert.Equal(t, job.Chain, b.events("app/ready")[0].Chain)
}

func TestAnAgentsOwnJobJoinsTheHistoryOnce(t *testing.T) {
	b := newBench(t, nil, "web1")
	const jid = "20260102030405060708"
	event := wire.OwnJob{
		JID: jid, Function: "test.ping", Result: wire.Result{Return: value.Box{V: true}, Success: true},
	}.Event()
	event.ID = "1"
	for range 2 {
		b.report("web1", wire.Report{Events: []wire.Event{event}})
	}
	assert.Equal(t, []string{"succeeded", "returned"}, b.statuses(jid))
	assert.Len(t, b.events("salt/job/"+jid+"/ret/web1"), 1)
}

func TestTheMineShowsAnAgentOnlyWhatItMayRead(t *testing.T) {
	b := newBench(t, nil, "db1", "web1")
	require.NoError(t, b.links["db1"].MineSet(b.ctx, wire.MineUpdate{Set: []wire.MineEntry{
		{Function: "open", Value: value.Box{V: 1}},
		{Function: "closed", Value: value.Box{V: 2}, AllowTarget: value.Box{V: "db*"}},
	}}))
	for reader, want := range map[string]string{
		"web1": "{'db1': {'open': 1}}", "db1": "{'db1': {'closed': 2, 'open': 1}}",
	} {
		got, err := b.links[reader].MineGet(b.ctx, wire.MineQuery{
			Target: value.Box{V: "*"}, Functions: []string{"open", "closed"},
		})
		require.NoError(t, err)
		assert.Equal(t, want, value.Repr(got))
	}
}

func TestPeerCallsMatchWholeNamesAndMakeOneJob(t *testing.T) {
	b := newBench(t, value.DictOf(
		"peer_run", value.DictOf("web", []string{".*"}, "db1", []string{"test.arg"}),
		"peer", value.DictOf("db1", []any{value.DictOf("web*", []string{"test.ping"})}),
	), "db1", "web1")
	publish := func(agent, kind, function, targets string) (wire.PeerReply, error) {
		return b.links[agent].Publish(b.ctx, wire.PeerCall{
			ID: function, Kind: kind, Function: function, Target: value.Box{V: targets},
		})
	}
	for _, refused := range [][4]string{
		{"web1", wire.KindRunner, "test.arg", ""},
		{"db1", wire.KindRunner, "test.args", ""},
		{"db1", wire.KindWheel, "test.arg", ""},
		{"db1", wire.KindModule, "test.ping", "*"},
		{"db1", wire.KindModule, "cmd.run", "web1"},
	} {
		_, err := publish(refused[0], refused[1], refused[2], refused[3])
		assert.True(t, wire.HasCode(err, wire.CodeRefused), "%v: %v", refused, err)
	}
	first, err := publish("db1", wire.KindModule, "test.ping", "web1")
	require.NoError(t, err)
	assert.Equal(t, []string{"web1"}, first.Missing)
	b.finish("web1", b.take("web1"), true)
	again, err := publish("db1", wire.KindModule, "test.ping", "web1")
	require.NoError(t, err)
	assert.Equal(t, first.JID, again.JID)
	assert.True(t, again.Results["web1"].Success)
	job, err := b.db.Job(b.ctx, first.JID)
	require.NoError(t, err)
	assert.Equal(t, "db1", job.User)
}

func TestABadPeerPatternFailsAtLoad(t *testing.T) {
	cfg, err := config.FromDict(config.Server, t.TempDir(),
		value.DictOf("peer_run", value.DictOf("*", []string{"test.arg"})))
	require.NoError(t, err)
	_, err = config.Read[fleet.Settings](cfg)
	assert.ErrorContains(t, err, "'peer_run' has the bad pattern '*'")
}

func TestALargeResultIsStoredOnceAndLastsAsLongAsItsEvent(t *testing.T) {
	b := newBench(t, nil, "web1")
	states := value.NewDict()
	for i := range 300 {
		states.Set(fmt.Sprint("file_|-", i), value.DictOf("comment", "It is in the correct state\x00", "result", true))
	}
	jid := b.start(dispatch.Request{Target: "web1"})
	b.report("web1", wire.Report{
		Results: []wire.Result{{Task: b.take("web1"), Return: value.Box{V: states}, Success: true}},
	})
	returned := func() any { return b.events("salt/job/" + jid + "/ret/web1")[0].Data.Get("return") }
	assert.Equal(t, value.Repr(states), value.Repr(b.tasks(jid)[0].Return))
	assert.Equal(t, value.Repr(states), value.Repr(returned()))
	assert.Greater(t, b.tasks(jid)[0].Size, int64(20_000))
	var stored int
	require.NoError(t, b.db.Pool().QueryRow(b.ctx, `
		SELECT (SELECT sum(octet_length(data)) FROM events WHERE cause_jid = jid) + octet_length(result) + octet_length(packed)
		FROM tasks`).Scan(&stored))
	assert.Less(t, stored, 2000)

	everything := store.Horizon{Before: time.Now().Add(time.Hour), UpTo: math.MaxInt64}
	pruned, err := b.db.PruneJobs(b.ctx, everything, 10)
	require.NoError(t, err)
	assert.Zero(t, pruned)
	assert.Equal(t, value.Repr(states), value.Repr(returned()))
	_, err = b.db.PruneEvents(b.ctx, everything, 100)
	require.NoError(t, err)
	pruned, err = b.db.PruneJobs(b.ctx, everything, 10)
	require.NoError(t, err)
	assert.Equal(t, 1, pruned)
}
