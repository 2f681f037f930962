package orchestrate_test

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/riverqueue/river"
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
	"github.com/brine-sh/brine/jobs"
	"github.com/brine-sh/brine/store"
)

const patience = 5 * time.Minute

// rig is a server's runs on a real database. The test plays the agents.
type rig struct {
	testing.TB
	ctx     context.Context
	db      *store.Store
	runs    *orchestrate.Orchestrator
	agents  *fleet.Fleet
	runners *module.Registry
	// files is the folder of its state tree.
	files string
}

func newRig(t testing.TB, pillars roster.PillarCompiler, ids ...string) *rig {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	log := slog.New(slog.DiscardHandler)
	db, err := store.Open(ctx, testdb.New(t), store.Options{}, log)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	files := t.TempDir()
	cfg, err := config.FromDict(config.Server, t.TempDir(),
		value.DictOf("root_dir", t.TempDir(), "pillar_roots", value.NewDict(),
			"file_roots", value.DictOf("base", value.NewList(files))))
	require.NoError(t, err)
	server, err := host.Local(cfg, builtin.Functions(), log)
	require.NoError(t, err)
	known := roster.New(db, pillars, nil, log)
	r := &rig{TB: t, ctx: ctx, db: db, files: files}
	r.runs = &orchestrate.Orchestrator{
		Store: db, Roster: known, Host: server, States: state.NewRegistry(), QueueFor: jobs.QueueForStep,
	}
	r.runners = module.NewRegistry(r.runs.Runners())
	r.runs.Dispatcher = dispatch.New(dispatch.Parts{
		Store: db, Roster: known, BuiltInAgent: store.BuiltInAgent(cfg.ID, "1"), Listener: r.runs,
		BuiltIns: map[string]*module.Registry{wire.KindModule: builtin.Functions(), wire.KindRunner: r.runners},
	})
	r.agents, err = fleet.New(cfg, db, known, r.runs.Dispatcher, log)
	require.NoError(t, err)
	var keys []fleet.ListedKey
	for _, id := range ids {
		keys = append(keys, fleet.ListedKey{Agent: id, PublicKey: id})
	}
	_, err = r.agents.ChangeKeys(ctx, fleet.KeyChange{Keys: keys, To: wire.KeyAccepted})
	require.NoError(t, err)
	return r
}

// startBackground starts River's workers for runs, and the loop that wakes runs for events.
func (r *rig) startBackground() {
	log := slog.New(slog.DiscardHandler)
	workers := river.NewWorkers()
	river.AddWorker(workers, &jobs.AdvanceWorker{Orchestrator: r.runs})
	river.AddWorker(workers, &jobs.StepWorker{Orchestrator: r.runs})
	queue, err := jobs.NewQueue(r.db, workers, log)
	require.NoError(r, err)
	require.NoError(r, queue.Start(r.ctx))
	var waking sync.WaitGroup
	waking.Go(func() { (&jobs.RunWaker{Store: r.db, Runs: r.runs, Log: log}).Run(r.ctx) })
	r.Cleanup(func() {
		<-queue.Stopped()
		waking.Wait()
	})
}

// step gives one state, with its arguments as names and values in turn.
func step(id, function string, arguments ...any) *value.Dict {
	list := value.NewList()
	for key, item := range value.DictOf(arguments...).All() {
		list.Append(value.DictOf(key, item))
	}
	return value.DictOf(id, value.DictOf(function, list))
}

func ping(id, target string, arguments ...any) *value.Dict {
	return step(id, "salt.function", append([]any{"name", "test.ping", "tgt", target, "ttl", 3600}, arguments...)...)
}

func (r *rig) start(options *value.Dict, steps ...*value.Dict) string {
	const function = "state.orchestrate_high"
	data := value.NewDict()
	for i, each := range steps {
		each = each.DeepCopy()
		each.Values()[0].(*value.Dict).Values()[0].(*value.List).Append(value.DictOf("order", i+1))
		data.Update(each)
	}
	job, err := r.runs.Dispatcher.Start(r.ctx, dispatch.Request{
		Kind: wire.KindRunner, Function: function, Caller: dispatch.Trusted("tester"),
	})
	require.NoError(r, err)
	r.take(r.runs.Dispatcher.BuiltInAgent)
	call := module.NewCall(r.ctx, r.runs.Host, module.Job{JID: job.JID, Function: function})
	fault, err := call.Run(r.runners.Lookup(function), []any{data}, options.Clone())
	require.NoError(r, err)
	require.Nil(r, fault)
	return job.JID
}

// take waits for an agent's next task, and claims it.
func (r *rig) take(agent string) wire.Task {
	link := r.agents.Link(agent, agent)
	for {
		work, err := link.Poll(r.ctx, wire.Poll{Session: "s"})
		require.NoError(r, err)
		if len(work.Tasks) > 0 {
			_, err = link.Claim(r.ctx, wire.Claim{Session: "s", Tasks: []int64{work.Tasks[0].ID}})
			require.NoError(r, err)
			return work.Tasks[0]
		}
	}
}

func (r *rig) report(agent string, report wire.Report) {
	_, err := r.agents.Link(agent, agent).Report(r.ctx, report)
	require.NoError(r, err)
}

func (r *rig) result(agent string, returned any, success bool) []wire.Result {
	return []wire.Result{{Task: r.take(agent).ID, Return: value.Box{V: returned}, Success: success}}
}

// answer has an agent succeed at its next task.
func (r *rig) answer(agent string) {
	r.report(agent, wire.Report{Results: r.result(agent, true, true)})
}

func (r *rig) await(jid string) dispatch.Outcome {
	outcome, err := r.runs.Dispatcher.Wait(r.ctx, jid)
	require.NoError(r, err)
	return outcome
}

func (r *rig) count(sql string, args ...any) (count int) {
	require.NoError(r, r.db.Pool().QueryRow(r.ctx, sql, args...).Scan(&count))
	return count
}

func (r *rig) emit(tag, id string) {
	require.NoError(r, r.db.Write(r.ctx, func(tx *store.Tx) error {
		tx.Emit(store.NewEvent{Tag: tag, Origin: store.OriginServer, Data: value.DictOf("id", id)})
		return nil
	}))
}
