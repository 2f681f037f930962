package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// Facts describe a database that may or may not be brine's.
type Facts struct {
	Version string
	// Durable says that a commit is on disk when it is acknowledged.
	Durable, ReadOnly bool
	// Skew is the database's clock, less this host's.
	Skew time.Duration
	// Migrations lists those of brine's that have been applied.
	Migrations []string
}

// Inspect looks at the primary database, or at a standby if the URL leads to nothing else. It changes nothing.
func Inspect(ctx context.Context, url string) (facts Facts, err error) {
	config, err := poolConfig(url)
	if err != nil {
		return facts, err
	}
	primary := newConnector(config.ConnConfig, "tool")
	err = primary.checkSessions(ctx)
	if err == nil {
		config.ConnConfig = primary.nextConfig()
	} else if !errors.Is(err, errReadOnly) {
		return facts, err
	}
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return facts, err
	}
	defer func() { _ = conn.Close(ctx) }()
	var now time.Time
	var migrated bool
	err = conn.QueryRow(ctx, `
		SELECT current_setting('server_version'),
		       current_setting('fsync') = 'on' AND current_setting('synchronous_commit') <> 'off',
		       current_setting('transaction_read_only') = 'on', clock_timestamp(),
		       to_regclass('brine_migrations') IS NOT NULL`,
	).Scan(&facts.Version, &facts.Durable, &facts.ReadOnly, &now, &migrated)
	facts.Skew = time.Until(now)
	if migrated {
		facts.Migrations, err = many(ctx, conn, pgx.RowTo[string], `SELECT name FROM brine_migrations ORDER BY name`)
	}
	return facts, err
}

// OpenWork counts what had yet to end.
type OpenWork struct {
	Jobs, Reactions int
}

// AfterRestore makes a restored database safe to serve agents that have lived on since the backup. Unless told to
// resume, it ends all open work, and returns how much there was.
func (s *Store) AfterRestore(ctx context.Context, resume bool) (ended OpenWork, err error) {
	err = s.Write(ctx, func(tx *Tx) error {
		// An agent may hold a result for a task that was made after the backup. No new task may take its id.
		tx.queue(
			`SELECT setval(pg_get_serial_sequence('tasks', 'id'),
				nextval(pg_get_serial_sequence('tasks', 'id')) + (extract(epoch FROM now()) * 1000)::bigint)`)
		if resume {
			return nil
		}
		tx.queue(`UPDATE tasks SET status = 'cancelled', ended_at = now() WHERE ended_at IS NULL`)
		tx.queue(`UPDATE runs SET ended = true WHERE NOT ended`)
		tx.queue(`UPDATE run_steps SET status = 'cancelled', ended_at = now() WHERE status IN ('running', 'waiting')`)
		ended, err = one(ctx, tx.db, pgx.RowToStructByPos[OpenWork], `
			WITH jobs AS (UPDATE jobs SET status = 'cancelled', cancelled_by = 'brine restore', unfinished = 0,
			              ended_at = now() WHERE ended_at IS NULL RETURNING 1),
			reactions AS (
				UPDATE reactions SET status = 'suppressed', error = 'it was pending in a backup that was restored',
					settled_at = now()
				WHERE status = 'pending' RETURNING 1)
			SELECT (SELECT count(*) FROM jobs), (SELECT count(*) FROM reactions)`)
		return err
	})
	return ended, err
}
