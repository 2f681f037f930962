package roster

// This file compiles agents' pillars, and keeps what targets need of them.
//
// A pillar target needs every agent's pillar, and a pillar file may itself use such a target, to read the mine. So each
// compile leaves an excerpt in memory: the top-level keys that targets have named, and no more. Whoever matches a
// target says how old an excerpt may be, and a pillar is compiled only for an agent that has none so new. Inside a
// compile the last excerpt will do. An agent without one gets a provisional compile, in which pillar targets match
// nobody; that is what ends the recursion.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
)

const (
	// Callers choose the keys in targets, so only the latest are kept in excerpts.
	mostPillarKeys   = 64
	longestPillarKey = 255
	// longestCompile keeps a source that hangs from holding up targets for ever.
	longestCompile = 2 * time.Minute
	// Inside a compile, another agent's failure stands for this long.
	failureLife = time.Minute
	// With several servers an agent may fetch its pillar from another, which leaves this one's excerpt behind.
	excerptLife = time.Hour
)

var errPillarFailed = errors.New("the agent's pillar does not compile")

// pillarKeys are the top-level keys that targets have named.
type pillarKeys struct {
	mutex sync.Mutex
	// names is only appended to, so that excerpts can share it.
	names []string
}

// with adds keys, and returns all.
func (p *pillarKeys) with(keys ...string) []string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, key := range keys {
		if key != target.AllKeys && len(key) <= longestPillarKey && !slices.Contains(p.names, key) {
			p.names = append(p.names[max(0, len(p.names)+1-mostPillarKeys):], key)
		}
	}
	return p.names
}

// excerpt is what one compile leaves for targets. It never changes.
type excerpt struct {
	began time.Time
	// job is the job whose git commits the compile read, or "".
	job         string
	provisional bool
	// forBase says that it was for the saltenv base, as most state runs ask, where a job's target names none.
	forBase bool
	// data has those of the keys that the pillar had.
	keys []string
	data *value.Dict
}

func (e *excerpt) covers(keys []string) bool {
	return e != nil && !slices.ContainsFunc(keys, func(key string) bool { return !slices.Contains(e.keys, key) })
}

// nesting says which compiles a context is inside of.
type nesting struct {
	agents      []string
	provisional bool
}

type nestingKey struct{}

func nestingOf(ctx context.Context) nesting {
	within, _ := ctx.Value(nestingKey{}).(nesting)
	return within
}

// Freshness says which earlier compiles a pillar target may use. The zero value allows none.
type Freshness struct {
	// Since is the earliest that a compile may have begun.
	Since time.Time
	// Lenient also takes a compile for another job's commits or for the saltenv base and, for a pillar that fails, the
	// last one that did not.
	Lenient bool
}

func (f Freshness) orNow() Freshness {
	if f.Since.IsZero() {
		f.Since = time.Now()
	}
	return f
}

func (f Freshness) allows(e *excerpt, job string) bool {
	if e == nil || e.provisional || e.began.Before(f.Since) {
		return false
	}
	return f.Lenient || !e.forBase && (e.job == "" || e.job == job)
}

// Pillar compiles an agent's pillar from its stored grains. One agent's compiles take turns.
func (r *Roster) Pillar(ctx context.Context, agent *Agent, request wire.PillarRequest) (*value.Dict, error) {
	if within := nestingOf(ctx); slices.Contains(within.agents, agent.Agent) {
		return nil, fmt.Errorf("the pillar of %s cannot be compiled from within itself", agent.Agent)
	} else if len(within.agents) > 0 {
		return r.compile(ctx, agent, request, within.provisional)
	}
	return r.InTurn(ctx, agent, func() (*value.Dict, error) { return r.compile(ctx, agent, request, false) })
}

// CompileAside gives an agent's turn to work that compiles its pillar in a way of its own, and leaves no excerpt.
func (r *Roster) CompileAside(ctx context.Context, agent *Agent, work func(context.Context, *value.Dict)) error {
	_, err := r.InTurn(ctx, agent, func() (*value.Dict, error) {
		work(context.WithValue(ctx, nestingKey{}, nesting{agents: []string{agent.Agent}}), agent.Grains())
		return nil, ctx.Err()
	})
	return err
}

// InTurn runs users' code that an agent has asked for, such as its pillar: one thing at a time for each agent, and
// for few agents at once.
func (r *Roster) InTurn(ctx context.Context, agent *Agent, work func() (*value.Dict, error)) (*value.Dict, error) {
	endTurn, err := agent.turn.take(ctx)
	if err != nil {
		return nil, err
	}
	defer endTurn()
	release, err := r.places.own.take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	defer releaseWhenWaiting(ctx, release)()
	return work()
}

// pillarFor returns at least some keys of an agent's pillar, or nil if that is unknown.
func (r *Roster) pillarFor(ctx context.Context, agent *Agent, keys []string, fresh Freshness) (*value.Dict, error) {
	within := nestingOf(ctx)
	if agent.stored.data == nil || within.provisional {
		return nil, nil
	}
	r.pillarKeys.with(keys...)
	nested := len(within.agents) > 0
	turn, pool := agent.turn, r.places.forTargets
	known := func() (*value.Dict, error) { return agent.pillarSince(keys, fresh, tree.ReaderOf(ctx).Job) }
	if nested {
		turn, pool = agent.provisionalTurn, r.places.provisional
		known = func() (*value.Dict, error) { return agent.lastPillar(keys, r.store.Alone()) }
	}
	if pillar, err := known(); pillar != nil || err != nil {
		return pillar, err
	}
	endTurn, err := turn.take(ctx)
	if err != nil {
		return nil, err
	}
	defer endTurn()
	// Whoever had the turn before may have compiled it.
	if pillar, err := known(); pillar != nil || err != nil {
		return pillar, err
	}
	release, err := pool.take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	limited, cancel := context.WithTimeout(ctx, longestCompile)
	defer cancel()
	pillar, err := r.compile(limited, agent, wire.PillarRequest{}, nested)
	if err == nil || ctx.Err() != nil {
		return pillar, context.Cause(ctx)
	}
	r.log.Warn("a target needs a pillar that does not compile", "agent", agent.Agent, "cause", err)
	if pillar, _ := known(); pillar != nil {
		return pillar, nil
	}
	return nil, errPillarFailed
}

// pillarSince returns nil and no error if the pillar has to be compiled.
func (a *Agent) pillarSince(keys []string, fresh Freshness, job string) (*value.Dict, error) {
	last, failed := a.excerpt.Load(), fresh.allows(a.failure.Load(), job)
	switch {
	case last.covers(keys) && (fresh.allows(last, job) || failed && fresh.Lenient):
		return last.data, nil
	case failed:
		return nil, errPillarFailed
	}
	return nil, nil
}

// lastPillar is pillarSince for a target inside a compile.
func (a *Agent) lastPillar(keys []string, onlyServer bool) (*value.Dict, error) {
	last, failure := a.excerpt.Load(), a.failure.Load()
	failed := failure != nil && failure.provisional && time.Since(failure.began) < failureLife
	switch {
	case last.covers(keys) && (onlyServer || failed || time.Since(last.began) < excerptLife):
		return last.data, nil
	case failed:
		return nil, errPillarFailed
	}
	return nil, nil
}

// ForgetPillar drops what this server keeps of the agent's pillar.
func (a *Agent) ForgetPillar() {
	a.excerpt.Store(nil)
	a.failure.Store(nil)
}

// compile also leaves an excerpt, unless the request is for another pillar than the one that targets match.
func (r *Roster) compile(
	ctx context.Context, agent *Agent, request wire.PillarRequest, provisional bool,
) (*value.Dict, error) {
	grains := agent.Grains()
	if grains == nil {
		grains = agent.vouch(value.NewDict())
	}
	request.Grains = nil
	made := &excerpt{
		began: time.Now(), job: tree.ReaderOf(ctx).Job, provisional: provisional, forBase: request.SaltEnv == "base",
	}
	before := agent.excerpt.Load()
	within := nesting{agents: append(slices.Clip(nestingOf(ctx).agents), agent.Agent), provisional: provisional}
	pillar, err := r.pillars.Compile(context.WithValue(ctx, nestingKey{}, within), agent.Agent, grains, request)
	made.keys = r.pillarKeys.with()
	isOther := request.SaltEnv != "" && !made.forBase || request.PillarEnv != "" || request.Override.Len() > 0
	if len(made.keys) == 0 || ctx.Err() != nil || isOther {
		return pillar, err
	}
	if err != nil {
		agent.failure.Store(made)
		return nil, err
	}
	made.data = value.NewDict()
	for _, key := range made.keys {
		if found, ok := value.TraverseValue(pillar, value.Tuple{key}, ""); ok {
			made.data.Set(key, value.Copy(found))
		}
	}
	if provisional {
		// A real compile that ended meanwhile is the better one.
		agent.excerpt.CompareAndSwap(before, made)
	} else {
		agent.excerpt.Store(made)
	}
	return pillar, nil
}
