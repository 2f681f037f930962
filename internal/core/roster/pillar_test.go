package roster_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/testkit/testdb"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

const agents = 30

// site is a roster whose pillars are a function of the test's.
type site struct {
	*roster.Roster
	t        *testing.T
	pillar   func(ctx context.Context, id string) (*value.Dict, error)
	compiles atomic.Int64
}

func (s *site) Compile(ctx context.Context, id string, _ *value.Dict, _ wire.PillarRequest) (*value.Dict, error) {
	s.compiles.Add(1)
	return s.pillar(ctx, id)
}

func newSite(t *testing.T) *site {
	log := slog.New(slog.DiscardHandler)
	db, err := store.Open(t.Context(), testdb.New(t), store.Options{}, log)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	require.NoError(t, db.Write(t.Context(), func(tx *store.Tx) error {
		_, err := tx.LockKeys(t.Context(), nil)
		for n := range agents {
			id := fmt.Sprintf("a%02d", n)
			tx.SaveKey(store.Key{Agent: id, State: wire.KeyAccepted, PublicKey: id})
			err = errors.Join(err, tx.SetGrains(id, value.NewDict()))
		}
		return err
	}))
	s := &site{t: t}
	s.Roster = roster.New(db, s, nil, log)
	s.giveRole("db")
	return s
}

func (s *site) giveRole(role string) {
	s.pillar = func(_ context.Context, id string) (*value.Dict, error) {
		return value.DictOf("role", role, "name", id), nil
	}
}

func (s *site) match(ctx context.Context, expression string, fresh roster.Freshness) roster.Matches {
	matches, err := s.Resolve(ctx, roster.Query{Target: expression, Type: "compound", Pillar: fresh})
	assert.NoError(s.t, err)
	return matches
}

func (s *site) forEachAgent(work func(agent *roster.Agent)) {
	all, err := s.All(s.t.Context())
	require.NoError(s.t, err)
	var workers sync.WaitGroup
	for _, agent := range all {
		workers.Go(func() { work(agent) })
	}
	workers.Wait()
}

func TestAJobsTargetIsNeverStaleAndCompilesEachPillarOnce(t *testing.T) {
	s := newSite(t)
	matches := s.match(t.Context(), "I@role:db and I@name:a*", roster.Freshness{})
	require.Len(t, matches.Agents, agents)
	rule, err := s.Roster.Compile(roster.Query{Target: "role:db", Type: "pillar"})
	require.NoError(t, err)
	allowed, err := rule.Match(s.SubjectWith(t.Context(), matches.Agents[0], matches.Pillar))
	assert.True(t, allowed && err == nil)
	assert.EqualValues(t, agents, s.compiles.Load())
	s.giveRole("web")
	assert.Empty(t, s.match(t.Context(), "I@role:db", roster.Freshness{}).Agents)
}

func TestReadersOfOneJobShareItsCompiles(t *testing.T) {
	s := newSite(t)
	job := roster.Freshness{Since: time.Now(), Lenient: true}
	s.forEachAgent(func(agent *roster.Agent) {
		assert.Equal(t, []string{agent.Agent}, s.match(t.Context(), "I@name:"+agent.Agent, job).IDs())
	})
	assert.EqualValues(t, agents, s.compiles.Load())

	job.Since = time.Now()
	s.compiles.Store(0)
	s.forEachAgent(func(agent *roster.Agent) {
		_, err := s.Pillar(t.Context(), agent, wire.PillarRequest{SaltEnv: "base"})
		assert.NoError(t, err)
	})
	assert.Len(t, s.match(t.Context(), "I@name:a*", job).Agents, agents)
	assert.EqualValues(t, agents, s.compiles.Load(), "the agents' own compiles serve")

	s.pillar = func(context.Context, string) (*value.Dict, error) { return nil, errors.New("broken") }
	job.Since = time.Now()
	for range 2 {
		assert.Len(t, s.match(t.Context(), "I@name:a*", job).Agents, agents, "the last good pillar stands in")
	}
	assert.EqualValues(t, 2*agents, s.compiles.Load())
	assert.Len(t, s.match(t.Context(), "I@name:a*", roster.Freshness{}).Missing, agents, "but not for a job's target")
}

func TestAPillarTargetInsideAPillarEnds(t *testing.T) {
	s := newSite(t)
	s.pillar = func(ctx context.Context, _ string) (*value.Dict, error) {
		peers := s.match(ctx, "I@role:db or a00", roster.Freshness{})
		return value.DictOf("role", "db", "peers", len(peers.Agents)), nil
	}
	for round := range 2 {
		s.compiles.Store(0)
		s.forEachAgent(func(agent *roster.Agent) {
			pillar, err := s.Pillar(t.Context(), agent, wire.PillarRequest{})
			assert.NoError(t, err)
			assert.Equal(t, agents, pillar.Get("peers"))
		})
		assert.LessOrEqual(t, int(s.compiles.Load()), (2-round)*agents)
	}
	assert.Len(t, s.match(t.Context(), fmt.Sprint("I@peers:", agents), roster.Freshness{}).Agents, agents)
}

func TestCompilesAtOnceFollowTheCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	s := newSite(t)
	var under, most atomic.Int64
	full := make(chan struct{})
	fill := sync.OnceFunc(func() { close(full) })
	s.pillar = func(context.Context, string) (*value.Dict, error) {
		defer under.Add(-1)
		if now := under.Add(1); now == 4 {
			fill()
		} else if now > 4 {
			most.Store(now)
		}
		<-full
		return value.NewDict(), nil
	}
	s.forEachAgent(func(*roster.Agent) { s.match(t.Context(), "I@role:db", roster.Freshness{}) })
	assert.Zero(t, most.Load())
}

func TestACompileThatWaitsGivesUpItsPlace(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	s := newSite(t)
	var begun sync.WaitGroup
	begun.Add(agents)
	s.pillar = func(context.Context, string) (*value.Dict, error) {
		begun.Done()
		begun.Wait()
		return value.NewDict(), nil
	}
	s.forEachAgent(func(agent *roster.Agent) {
		_, err := s.Pillar(t.Context(), agent, wire.PillarRequest{})
		assert.NoError(t, err)
	})
	assert.EqualValues(t, agents, s.compiles.Load())
}
