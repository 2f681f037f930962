package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// A longer gap between any two heartbeats was an outage.
	outageFrom = 3 * time.Second
	// A server that still holds its lock, but has not beaten for this long, is paused or cut off.
	staleAfter = 15 * time.Second
)

const serverLockPrefix = "brine server "

// Heartbeat records that this server is up. After an outage it moves deadlines on by as long, so it must precede any
// expiry. It reports whether the server had to be registered: at its start, or after others gave it up for dead.
func (s *Store) Heartbeat(ctx context.Context, agent string) (registered bool, err error) {
	if _, err := s.Locks.Try(serverLockPrefix + s.ServerID); err != nil {
		return false, err
	}
	err = s.Write(ctx, func(tx *Tx) error {
		var previous time.Time
		var outage bool
		err := tx.db.QueryRow(ctx, `
			SELECT heartbeat, now() - heartbeat > $1, NOT EXISTS (SELECT FROM servers WHERE id = $2) FROM uptime FOR UPDATE`,
			outageFrom, s.ServerID).Scan(&previous, &outage, &registered)
		if outage {
			tx.discountOutage(previous)
		}
		// A heartbeat that a crash forgets only makes the outage look a little longer.
		tx.later(`SET LOCAL synchronous_commit = off`)
		tx.later(`UPDATE uptime SET heartbeat = greatest(heartbeat, now())`)
		tx.later(`INSERT INTO servers VALUES ($1, $2, now()) ON CONFLICT (id) DO UPDATE SET heartbeat = now()`, s.ServerID, agent)
		return err
	})
	return registered, err
}

func (t *Tx) discountOutage(began time.Time) {
	t.later(`
		UPDATE tasks SET deadline = deadline + (now() - greatest($1, released_at))
		WHERE status = 'queued' AND deadline > $1 AND released_at < now()`, began)
	t.later(`UPDATE presence SET silent_for = silent_for + (now() - greatest($1, since)) WHERE NOT online`, began)
	t.Wake(everyTopic)
}

// DeadServer is a server process that has gone.
type DeadServer struct {
	ID, Agent string
}

// DeadServers lists the other servers that hold no lock, or whose heartbeat is stale.
func (s *Store) DeadServers(ctx context.Context) ([]DeadServer, error) {
	return many(ctx, s.db, pgx.RowToStructByPos[DeadServer], `
		SELECT id, agent FROM servers
		WHERE CASE WHEN id = $1 THEN false
		           ELSE heartbeat < now() - $2::interval OR pg_try_advisory_xact_lock_shared(hashtextextended($3 || id, 0)) END`,
		s.ServerID, staleAfter, serverLockPrefix)
}

// TakeOver gives a dead server's work to the living at once; River alone would wait an hour. All of it is safe if
// that server is alive after all, since River's jobs can be repeated and a task is claimed only once.
func (s *Store) TakeOver(ctx context.Context, dead DeadServer, agent string) error {
	// Ending its connections frees the locks of a server that is only paused. It may not be allowed to this role.
	_, endErr := s.db.Exec(ctx, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = $1`,
		applicationName(dead.ID))
	return errors.Join(endErr, s.Write(ctx, func(tx *Tx) error {
		tx.later(`DELETE FROM servers WHERE id = $1`, dead.ID)
		tx.later(`DELETE FROM river_leader WHERE leader_id = $1`, dead.ID)
		tx.later(`
			UPDATE river_job SET state = 'available', scheduled_at = now(), attempt = attempt - 1
			WHERE state = 'running' AND attempted_by[cardinality(attempted_by)] = $1`, dead.ID)
		tx.later(`UPDATE presence SET online = false, since = now() WHERE server = $1 AND online`, dead.ID)
		tx.later(`UPDATE tasks SET agent = $2 WHERE agent = $1 AND status = 'queued'`, dead.Agent, agent)
		tx.Wake(AgentTopic(agent))
		return nil
	}))
}
