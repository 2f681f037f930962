package fleet_test

import (
	"context"
	"crypto/ed25519"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/testkit/testdb"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// bench is a server's side of the protocol on a real database. The test plays the agents.
type bench struct {
	*testing.T
	*fleet.Fleet
	ctx        context.Context
	db         *store.Store
	dispatcher *dispatch.Dispatcher
	links      map[string]fleet.Link
}

func newBench(t *testing.T, settings *value.Dict, agents ...string) *bench {
	t.Helper()
	t.Parallel()
	log := slog.New(slog.DiscardHandler)
	db, err := store.Open(t.Context(), testdb.New(t), store.Options{}, log)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	cfg, err := config.FromDict(config.Server, t.TempDir(), settings.Clone())
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	b := &bench{T: t, ctx: ctx, db: db, links: map[string]fleet.Link{}}
	known := roster.New(db, nil, nil, log)
	b.dispatcher = dispatch.New(dispatch.Parts{
		Store: db, Roster: known, BuiltInAgent: store.BuiltInAgent("server", "1"),
		BuiltIns: map[string]*module.Registry{wire.KindModule: module.NewRegistry(), wire.KindRunner: module.NewRegistry()},
	})
	b.Fleet, err = fleet.New(cfg, db, known, b.dispatcher, log)
	require.NoError(t, err)
	for _, agent := range agents {
		key := newKey(t)
		b.offer(agent, key)
		b.decide(wire.KeyAccepted, fleet.ListedKey{Agent: agent, State: wire.KeyPending, PublicKey: key})
		b.links[agent] = b.Link(agent, key)
	}
	return b
}

func newKey(t *testing.T) string {
	public, _, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	text, err := wire.EncodePublicKey(public)
	require.NoError(t, err)
	return text
}

func (b *bench) offer(agent, key string) string {
	state, err := b.Offer(b.ctx, wire.KeyOffer{ID: agent, PublicKey: key})
	require.NoError(b, err)
	return state
}

func (b *bench) decide(to string, keys ...fleet.ListedKey) []fleet.ListedKey {
	changed, err := b.ChangeKeys(b.ctx, fleet.KeyChange{Keys: keys, To: to})
	require.NoError(b, err)
	return changed
}

func (b *bench) start(request dispatch.Request) string {
	request.Function, request.Caller = "test.ping", dispatch.Trusted("tester")
	job, err := b.dispatcher.Start(b.ctx, request)
	require.NoError(b, err)
	return job.JID
}

// take polls for one task and claims it, in the session "first".
func (b *bench) take(agent string) int64 {
	work, err := b.links[agent].Poll(b.ctx, wire.Poll{Session: "first"})
	require.NoError(b, err)
	require.NotEmpty(b, work.Tasks)
	require.Len(b, b.claim(agent, "first", work.Tasks[0].ID), 1)
	return work.Tasks[0].ID
}

func (b *bench) claim(agent, session string, tasks ...int64) []int64 {
	grant, err := b.links[agent].Claim(b.ctx, wire.Claim{Session: session, Tasks: tasks})
	require.NoError(b, err)
	return grant.Tasks
}

func (b *bench) report(agent string, report wire.Report) wire.Receipt {
	receipt, err := b.links[agent].Report(b.ctx, report)
	require.NoError(b, err)
	return receipt
}

func (b *bench) finish(agent string, task int64, success bool) {
	b.report(agent, wire.Report{Results: []wire.Result{{Task: task, Return: value.Box{V: agent}, Success: success}}})
}

func (b *bench) tasks(jid string) []store.Task {
	tasks, err := b.db.Tasks(b.ctx, jid)
	require.NoError(b, err)
	return tasks
}

// statuses gives the job's status, then each task's.
func (b *bench) statuses(jid string) []string {
	job, err := b.db.Job(b.ctx, jid)
	require.NoError(b, err)
	statuses := []string{job.Status}
	for _, task := range b.tasks(jid) {
		statuses = append(statuses, task.Status)
	}
	return statuses
}

func (b *bench) events(tag string) (found []store.Event) {
	for page := (store.EventPage{More: true}); page.More; {
		var err error
		page, err = b.db.NextEvents(b.ctx, page.Next, func(event store.Event) (bool, error) {
			return event.Tag == tag, nil
		})
		require.NoError(b, err)
		found = append(found, page.Events...)
	}
	return found
}

// age makes it as if everything had happened that much earlier.
func (b *bench) age(by time.Duration) {
	for _, statement := range []string{
		`UPDATE tasks SET released_at = released_at - $1::interval, deadline = deadline - $1::interval, claimed_at = claimed_at - $1::interval`,
		`UPDATE presence SET since = since - $1::interval`,
		`UPDATE uptime SET heartbeat = heartbeat - $1::interval`,
	} {
		_, err := b.db.Pool().Exec(b.ctx, statement, by)
		require.NoError(b, err)
	}
}

// sweep runs as if a server had been up all along.
func (b *bench) sweep() {
	_, err := b.db.Pool().Exec(b.ctx, `UPDATE uptime SET heartbeat = now() + interval '1 minute'`)
	require.NoError(b, err)
	require.NoError(b, b.dispatcher.Sweep(b.ctx, b.Settings.AgentTimeout))
}
