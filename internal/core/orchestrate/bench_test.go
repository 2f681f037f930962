package orchestrate_test

import (
	"fmt"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/builtin"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/core/orchestrate"
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/testkit/testdb"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// BenchmarkLanes runs two steps in each of many lanes, on a real database. It plays the agents, one result at a time,
// so that every step costs a transaction of its own.
func BenchmarkLanes(b *testing.B) {
	for _, lanes := range []int{50, 250, 1000} {
		b.Run(fmt.Sprint(2*lanes, " steps"), func(b *testing.B) {
			run := newLaneRun(b, lanes)
			for b.Loop() {
				run()
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*2*lanes), "µs/step")
		})
	}
}

func newLaneRun(b *testing.B, lanes int) func() {
	ctx, log := b.Context(), slog.New(slog.DiscardHandler)
	db, err := store.Open(ctx, testdb.New(b), nil, log)
	require.NoError(b, err)
	b.Cleanup(db.Close)
	cfg, err := config.FromDict(config.Server, b.TempDir(), value.DictOf("root_dir", b.TempDir(), "pillar_roots", value.NewDict()))
	require.NoError(b, err)
	server, err := host.Local(cfg, builtin.Functions(), log)
	require.NoError(b, err)
	known := roster.New(db, nil, nil, log)
	orchestrator := &orchestrate.Orchestrator{Store: db, Host: server, States: state.NewRegistry()}
	runners := module.NewRegistry(orchestrator.Runners())
	dispatcher := dispatch.New(dispatch.Parts{
		Store: db, Roster: known, BuiltInAgent: store.BuiltInAgent(cfg.ID, "1"), Listener: orchestrator,
		BuiltIns: map[string]*module.Registry{wire.KindModule: builtin.Functions(), wire.KindRunner: runners},
	})
	orchestrator.Dispatcher = dispatcher
	agents, err := fleet.New(cfg, db, known, dispatcher, log)
	require.NoError(b, err)

	var keys []fleet.ListedKey
	steps := value.NewDict()
	for lane := range lanes {
		id := fmt.Sprint("web", lane)
		keys = append(keys, fleet.ListedKey{Agent: id, PublicKey: id})
		for _, step := range []string{"patch-", "reboot-"} {
			steps.Set(step+id, value.DictOf("salt.function", []any{value.DictOf("name", "test.ping"), value.DictOf("tgt", id), value.DictOf("ttl", 3600)}))
		}
	}
	_, err = agents.ChangeKeys(ctx, fleet.KeyChange{Keys: keys, To: wire.KeyAccepted})
	require.NoError(b, err)

	take := func(link fleet.Link) wire.Task {
		work, err := link.Poll(ctx, wire.Poll{Session: "s"})
		require.NoError(b, err)
		_, err = link.Claim(ctx, wire.Claim{Session: "s", Tasks: []int64{work.Tasks[0].ID}})
		require.NoError(b, err)
		return work.Tasks[0]
	}
	return func() {
		const function = "state.orchestrate_high"
		job, err := dispatcher.Start(ctx, dispatch.Request{Kind: wire.KindRunner, Function: function, Caller: dispatch.Trusted("tester")})
		require.NoError(b, err)
		take(agents.Link(dispatcher.BuiltInAgent, ""))
		call := module.NewCall(ctx, server, module.Job{JID: job.JID, Function: function})
		fault, err := call.Run(runners.Lookup(function), []any{value.Copy(steps)}, value.DictOf("lanes", true))
		require.NoError(b, err)
		require.Nil(b, fault)
		for _, key := range append(keys, keys...) {
			link := agents.Link(key.Agent, key.PublicKey)
			_, err := link.Report(ctx, wire.Report{Results: []wire.Result{{Task: take(link).ID, Return: value.Box{V: true}, Success: true}}})
			require.NoError(b, err)
		}
		ended, err := db.Job(ctx, job.JID)
		require.NoError(b, err)
		require.Equal(b, store.JobSucceeded, ended.Status)
	}
}
