package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// Each server has a row, in which it beats, and holds a lock for as long as it is connected. The others take over from
// one that has lost its lock or stopped beating. A time in which no server beat is an outage, and moves deadlines on.

const (
	// OutageFrom is the gap between any two heartbeats from which it was an outage.
	OutageFrom = 3 * time.Second
	// A server that still holds its lock, but has not beaten for this long, is paused or cut off.
	staleAfter = 8 * time.Second
)

const serverLockPrefix = "brine server "

// outageDiscounted is false from an outage until a heartbeat has moved the deadlines on.
const outageDiscounted = `(SELECT heartbeat FROM uptime) > now() - interval '3 seconds'`

// Heartbeat records that this server is up, and after an outage moves deadlines on by as long. It reports whether the
// server had to be registered: at its start, or after others gave it up for dead.
func (s *Store) Heartbeat(ctx context.Context, agent string) (registered bool, err error) {
	if _, err := s.Locks.Try(serverLockPrefix + s.ServerID); err != nil {
		return false, err
	}
	// It is one statement, so that a server that is paused holds no lock by it. A heartbeat that a crash forgets only
	// makes the outage look a little longer.
	var outage, alone bool
	err = markOutage(ctx, s.pool.QueryRow(ctx, `
		WITH up AS (UPDATE uptime SET heartbeat = greatest(heartbeat, now())
			WHERE heartbeat > now() - $3::interval RETURNING 1),
		     own AS (INSERT INTO servers (id, agent, heartbeat) VALUES ($1, $2, now())
		      ON CONFLICT (id) DO UPDATE SET heartbeat = now())
		SELECT NOT EXISTS (SELECT FROM up), NOT EXISTS (SELECT FROM servers WHERE id = $1),
		       NOT EXISTS (SELECT FROM servers WHERE id <> $1),
		       set_config('synchronous_commit', 'off', true)`,
		s.ServerID, agent, OutageFrom).Scan(&outage, &registered, &alone, nil))
	s.alone.Store(alone)
	if err == nil && outage {
		err = s.Write(ctx, func(tx *Tx) error { return tx.discountOutage(ctx) })
	}
	return registered, err
}

// Alone tells whether the last heartbeat found no other server. One may have joined since.
func (s *Store) Alone() bool { return s.alone.Load() }

func (t *Tx) discountOutage(ctx context.Context) error {
	// If another server has been first, this is a moment ago.
	began, err := one(ctx, t.db, pgx.RowTo[time.Time], `SELECT least(heartbeat, now()) FROM uptime FOR UPDATE`)
	t.queue(`
		UPDATE tasks SET deadline = deadline + (now() - greatest($1, released_at))
		WHERE status = 'queued' AND deadline > $1 AND released_at < now()`, began)
	t.queue(
		`UPDATE presence SET silent_for = silent_for + (now() - greatest($1, since)) WHERE NOT online AND since < now()`,
		began)
	t.queue(`UPDATE uptime SET heartbeat = greatest(heartbeat, now())`)
	t.Wake(everyTopic)
	return err
}

// DeadServer is a server process that has gone.
type DeadServer struct {
	ID, Agent string
}

// DeadServers lists the other servers that hold no lock, or whose heartbeat is stale. Just after Postgres has
// restarted, that is all of them.
func (s *Store) DeadServers(ctx context.Context) ([]DeadServer, error) {
	return many(ctx, s.db, pgx.RowToStructByPos[DeadServer], `
		SELECT id, agent FROM servers
		WHERE CASE WHEN id = $1 THEN false
		           ELSE heartbeat < now() - $2::interval
		            OR pg_try_advisory_xact_lock_shared(hashtextextended($3 || id, 0)) END`,
		s.ServerID, staleAfter, serverLockPrefix)
}

// TakeOver gives a dead server's work to the living at once; River alone would wait for minutes. All of it is safe if
// that server is alive after all, since River's jobs can be repeated and a task is claimed only once.
func (s *Store) TakeOver(ctx context.Context, dead DeadServer, agent string) error {
	// Ending its connections frees the locks of a server that is only paused. It may not be allowed to this role.
	_, endErr := exec(ctx, s.db, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = $1`,
		applicationName(dead.ID))
	return errors.Join(endErr, s.Write(ctx, func(tx *Tx) error {
		tx.queue(`DELETE FROM servers WHERE id = $1`, dead.ID)
		tx.deposeLeader(dead.ID)
		tx.adoptOrphans(agent)
		tx.Wake(AgentTopic(agent))
		return nil
	}))
}

// adoptOrphans frees what belongs to no registered server.
func (t *Tx) adoptOrphans(agent string) {
	t.requeueOrphanedJobs()
	t.queue(`UPDATE presence SET online = false, since = now() WHERE online AND server NOT IN (SELECT id FROM servers)`)
	t.queue(
		`UPDATE tasks SET agent = $1 WHERE status = 'queued' AND `+isBuiltIn+
			` AND agent NOT IN (SELECT agent FROM servers)`, agent)
}

// ServerTrees is a server's built-in agent, and the digests of its copy of the users' files.
type ServerTrees struct {
	Agent   string
	Digests map[string]string
}

// OtherServers counts the servers beside this one.
func (s *Store) OtherServers(ctx context.Context) (int, error) {
	return one(ctx, s.db, pgx.RowTo[int], `SELECT count(*) FROM servers WHERE id <> $1`, s.ServerID)
}

// OtherServerAgents lists the built-in agents of the servers beside this one.
func (s *Store) OtherServerAgents(ctx context.Context) ([]string, error) {
	return many(ctx, s.db, pgx.RowTo[string], `SELECT agent FROM servers WHERE id <> $1`, s.ServerID)
}

// ExchangeTrees records this server's digests, and returns those that the others have recorded.
func (s *Store) ExchangeTrees(ctx context.Context, digests map[string]string) ([]ServerTrees, error) {
	return many(ctx, s.db, pgx.RowToStructByPos[ServerTrees], `
		WITH own AS (UPDATE servers SET trees = $2 WHERE id = $1)
		SELECT agent, trees FROM servers WHERE id <> $1 AND trees IS NOT NULL ORDER BY agent`, s.ServerID, digests)
}
