package jobs

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/store"
)

const (
	beatEvery    = 500 * time.Millisecond
	reclaimEvery = 3 * time.Second
	roundTimeout = 30 * time.Second
	// Long enough for a living server to take its lock again after Postgres has restarted.
	suspectFor = 1400 * time.Millisecond
)

// Membership shows that this server is alive, and takes over from those that are not. It is no River job, because it
// is what rescues River's jobs. Each part has a loop of its own: any write can wait for a lock of a paused server,
// and only the takeover frees that.
type Membership struct {
	Store *store.Store
	// Agent is this server's built-in agent.
	Agent string
	// Registered is called at the start, and after others have given this server up for dead.
	Registered func()
	Log        *slog.Logger

	beatAt            time.Time
	wasJustRegistered bool
	suspects          map[store.DeadServer]time.Time
}

// Join discounts the outage, and takes over from this server's last life. It comes before any agent is served.
func (m *Membership) Join(ctx context.Context) error {
	if err := m.beat(ctx); err != nil {
		return err
	}
	return m.takeOver(ctx)
}

// Run goes on until ctx ends. Upkeep is what reports a database that cannot be used.
func (m *Membership) Run(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { m.repeat(ctx, beatEvery, m.beat) })
	loops.Go(func() { m.repeat(ctx, beatEvery, m.takeOver) })
	m.repeat(ctx, reclaimEvery, func(ctx context.Context) error { return m.Store.Reclaim(ctx, m.Agent) })
	loops.Wait()
}

func (m *Membership) repeat(ctx context.Context, every time.Duration, round func(context.Context) error) {
	for range retry.Every(ctx, every) {
		limited, cancel := context.WithTimeout(ctx, roundTimeout)
		if err := round(limited); err != nil && ctx.Err() == nil && !store.Unavailable(err) {
			m.Log.Error("keeping in step with the other servers failed", "cause", err)
		}
		cancel()
	}
}

func (m *Membership) beat(ctx context.Context) error {
	registered, err := m.Store.Heartbeat(ctx, m.Agent)
	if registered {
		m.Registered()
	}
	// Others signal only servers that are registered, and a commit of theirs may have been under way just then.
	if registered || m.wasJustRegistered {
		m.Store.Signals.WakeAll()
	}
	m.wasJustRegistered = registered
	if err == nil {
		m.beatAt = time.Now()
	} else if time.Since(m.beatAt) > store.OutageFrom {
		// Idle polls ask the database nothing. Woken, they fail, and their agents try another server.
		m.Store.Signals.WakeAll()
	}
	return err
}

func (m *Membership) takeOver(ctx context.Context) error {
	dead, err := m.Store.DeadServers(ctx)
	before := m.suspects
	m.suspects = map[store.DeadServer]time.Time{}
	for _, server := range dead {
		since, known := before[server]
		if !known {
			since = time.Now()
		}
		m.suspects[server] = since
		if server.Agent == m.Agent || time.Since(since) > suspectFor {
			m.Log.Info("taking over the work of a server that has gone", "server", server.ID)
			err = errors.Join(err, m.Store.TakeOver(ctx, server, m.Agent))
		}
	}
	return err
}
