// Package roster keeps every agent's key and grains in memory, and resolves targets against them.
package roster

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// A signal can be missed on a connection that is half dead, so a cached key is trusted no longer than this.
const keyCacheLife = 5 * time.Second

const readTimeout = 30 * time.Second

// PillarCompiler compiles one agent's pillar.
type PillarCompiler interface {
	Compile(ctx context.Context, id string, grains *value.Dict, request wire.PillarRequest) (*value.Dict, error)
}

// Roster is a cache of the agents table.
type Roster struct {
	store      *store.Store
	pillars    PillarCompiler
	nodegroups *value.Dict
	log        *slog.Logger
	places     compilePlaces
	pillarKeys pillarKeys
	// size counts the agents, for callers that must not wait for the mutex.
	size atomic.Int64

	mutex       sync.Mutex
	version     int64
	agents      map[string]*Agent
	sorted      []*Agent
	packer      packer
	refreshedAt time.Time
	readBegan   time.Time
	readErr     error
	keysChanged <-chan struct{}
	stopWatch   func()
}

// New returns a roster that loads itself on first use.
func New(db *store.Store, pillars PillarCompiler, nodegroups *value.Dict, log *slog.Logger) *Roster {
	return &Roster{
		store: db, pillars: pillars, nodegroups: nodegroups, log: log, places: newCompilePlaces(),
		agents: map[string]*Agent{}, stopWatch: func() {},
	}
}

// All returns every id that has a key, sorted, as the database has them now. The slice must not be changed.
func (r *Roster) All(ctx context.Context) ([]*Agent, error) { return r.all(ctx, 0) }

func (r *Roster) all(ctx context.Context, version int64) ([]*Agent, error) {
	asked := time.Now()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if err := r.reach(ctx, version, asked); err != nil {
		return nil, err
	}
	if r.sorted == nil {
		for _, id := range slices.Sorted(maps.Keys(r.agents)) {
			r.sorted = append(r.sorted, r.agents[id])
		}
	}
	return r.sorted, nil
}

// Lookup returns the agents with these ids as the database has them now, with nil for an id that has no key.
func (r *Roster) Lookup(ctx context.Context, ids ...string) ([]*Agent, error) {
	return r.lookup(ctx, 0, ids)
}

func (r *Roster) lookup(ctx context.Context, version int64, ids []string) ([]*Agent, error) {
	asked := time.Now()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if err := r.reach(ctx, version, asked); err != nil {
		return nil, err
	}
	found := make([]*Agent, len(ids))
	for i, id := range ids {
		found[i] = r.agents[id]
	}
	return found, nil
}

// Cached returns an agent, or nil, and asks the database only if some key has changed. Its grains may be stale.
func (r *Roster) Cached(ctx context.Context, id string) (*Agent, error) {
	asked := time.Now()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	select {
	case <-r.keysChanged:
	default:
		if time.Since(r.refreshedAt) < keyCacheLife {
			return r.agents[id], nil
		}
	}
	if err := r.catchUp(ctx, asked); err != nil {
		return nil, err
	}
	return r.agents[id], nil
}

// reach catches up with a version of the agents table, or with the latest for 0.
func (r *Roster) reach(ctx context.Context, version int64, asked time.Time) error {
	if version > 0 && r.version >= version {
		return nil
	}
	err := r.catchUp(ctx, asked)
	if err == nil && r.version < version {
		return ErrUncommitted
	}
	return err
}

// catchUp reads the database, unless a read has begun since the caller asked. So callers that queue share one.
func (r *Roster) catchUp(ctx context.Context, asked time.Time) error {
	if !r.readBegan.After(asked) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
		defer cancel()
		r.readBegan = time.Now()
		r.readErr = r.refresh(ctx)
	}
	return store.NoteOutage(ctx, r.readErr)
}

func (r *Roster) refresh(ctx context.Context) error {
	changed, stop := r.store.Signals.Watch(store.TopicKeys)
	records, err := r.store.AgentsSince(ctx, r.version)
	if err != nil {
		stop()
		return err
	}
	r.stopWatch()
	r.keysChanged, r.stopWatch, r.refreshedAt = changed, stop, time.Now()
	for _, record := range records {
		r.version, r.sorted = record.Version, nil
		if record.State == wire.KeyAccepted {
			r.store.KnownSecrets().Exempt(record.Agent)
		}
		if record.State == "" && record.DeniedKey == "" {
			delete(r.agents, record.Agent)
		} else {
			r.agents[record.Agent] = newAgent(record, &r.packer, r.log)
		}
	}
	r.size.Store(int64(len(r.agents)))
	return nil
}
