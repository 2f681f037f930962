package fleet_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

func TestAJobThatAnOlderAgentWouldDoWronglyFailsThereAlone(t *testing.T) {
	b := newBench(t, nil, "new", "old")
	old := b.links["old"]
	old.Capability = 0
	pillar := func(key string, item any) *value.Dict { return value.DictOf("pillar", value.DictOf(key, item)) }
	jobs := []struct {
		function string
		args     []any
		kwargs   *value.Dict
		lacks    string
	}{
		{"agent.upgrade", nil, nil, wire.SelfUpgrade.Name},
		{"pip.uninstall", []any{"django"}, nil, ""},
		{"pip.uninstall", []any{"django", "requirements.txt"}, nil, wire.SaltsOrder.Name},
		{"state.apply", nil, pillar("wipe", value.Marked("yes", value.Raw)), ""},
		{"state.apply", nil, pillar("wipe", value.Marked("no", value.Raw)), wire.FalseWords.Name},
		{"state.apply", nil, pillar("db_password", "correct horse"), wire.Masking.Name},
	}
	for _, job := range jobs {
		_, err := b.dispatcher.Start(b.ctx, dispatch.Request{
			Target: "*", Function: job.function, Args: job.args, Kwargs: job.kwargs, Caller: dispatch.Trusted("tester"),
		})
		require.NoError(t, err)
	}
	forNew, err := b.links["new"].Poll(b.ctx, wire.Poll{Session: "first"})
	require.NoError(t, err)
	forOld, err := old.Poll(b.ctx, wire.Poll{Session: "first"})
	require.NoError(t, err)
	for i, job := range jobs {
		assert.Equal(t, job.function, forNew.Tasks[i].Function)
		if job.lacks == "" {
			assert.Equal(t, job.function, forOld.Tasks[i].Function)
		} else {
			assert.Equal(t, "test.exception", forOld.Tasks[i].Function)
			assert.Regexp(t, "^upgrade the agent old.*"+job.lacks, forOld.Tasks[i].Args.Items[0])
		}
	}
}

func TestSeveralFunctionsFailByNameOnAnOlderAgent(t *testing.T) {
	b := newBench(t, nil, "old")
	old := b.links["old"]
	old.Capability = wire.SeveralFunctions.Since - 1
	_, err := b.dispatcher.Start(b.ctx, dispatch.Request{
		Target: "*", Several: []wire.Call{{Function: "test.ping"}, {Function: "test.true"}},
		Caller: dispatch.Trusted("tester"),
	})
	require.NoError(t, err)
	work, err := old.Poll(b.ctx, wire.Poll{Session: "first"})
	require.NoError(t, err)
	assert.Equal(t, "test.exception", work.Tasks[0].Function)
	assert.Contains(t, work.Tasks[0].Args.Items[0], wire.SeveralFunctions.Name)
}

func TestAnOlderAgentGetsOnlyPlainWordsFromTheMine(t *testing.T) {
	b := newBench(t, nil, "new", "old")
	old := b.links["old"]
	old.Capability = 0
	require.NoError(t, b.links["new"].MineSet(b.ctx, wire.MineUpdate{Set: []wire.MineEntry{
		{Function: "address", Value: value.Box{V: "192.0.2.1"}}, {Function: "note", Value: value.Box{V: "a; b"}},
	}}))
	_, err := old.MineGet(b.ctx, wire.MineQuery{Target: value.Box{V: "*"}, Functions: []string{"address"}})
	require.NoError(t, err)
	_, err = old.MineGet(b.ctx, wire.MineQuery{Target: value.Box{V: "*"}, Functions: []string{"note"}})
	assert.ErrorContains(t, err, "upgrade the agent old")
}

func TestAnOlderAgentReadsNoTopFileBesideMasterTops(t *testing.T) {
	b := newBench(t, value.DictOf("master_tops", value.DictOf("ext_nodes", "classify")), "new", "old")
	old := b.links["old"]
	old.Capability = wire.TopSources.Since - 1
	assert.NoError(t, b.links["new"].CheckTops())
	assert.ErrorContains(t, old.CheckTops(), "master_tops is not available")
}
