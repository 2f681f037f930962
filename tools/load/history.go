package main

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"
)

// History is written straight into the tables, since the API would take a quarter of an hour. As with real ones, the
// ids rise with time. One event in twenty has a reaction, a job and a task.
var historyStatements = []string{`
	INSERT INTO events (id, tag, data, origin, chain, depth, periodic, happened_at)
	SELECT id, 'salt/netapi/hook/old', '{"post":{"ref":"refs/heads/main"}}', 'hook', id, 0, false, now()
	FROM (SELECT lpad(to_hex(generate_series(1, $1::int)), 32, '0')::uuid AS id OFFSET 0) made`, `
	INSERT INTO reactions (event_id, tag, sls, options, status, settled_at)
	SELECT lpad(to_hex(20 * n), 32, '0')::uuid, 'salt/netapi/hook/old', 'old.sls', '{}', 'dispatched', now()
	FROM generate_series(1, $1::int / 20) n`, `
	WITH made AS (
		INSERT INTO jobs (jid, kind, function, args, kwargs, target, target_type, metadata, username, missing, ttl,
			batch, batch_wait, failhard, status, unfinished, cause_event, chain, depth, ended_at)
		SELECT to_char(now() - interval '1 day', 'YYYYMMDD') || lpad(n::text, 12, '0'), 'module', 'test.ping', '[]',
		       '{}', '"agent-0"', 'glob',
		       'null', 'load', '{}', '30 s', 0, '0 s', false, 'succeeded', 0, id, id, 1, now()
		FROM generate_series(1, $1::int / 20) n, LATERAL (SELECT lpad(to_hex(20 * n), 32, '0')::uuid AS id) cause
			RETURNING jid)
	INSERT INTO tasks (jid, agent, status, claimed_at, ended_at, result, success)
	SELECT jid, 'agent-0', 'returned', now(), now(), 'true', true FROM made`,
}

func storeHistory(ctx context.Context, database *pgxpool.Pool, events int) error {
	var filling errgroup.Group
	for _, statement := range historyStatements {
		filling.Go(func() error {
			_, err := database.Exec(ctx, statement, events)
			return err
		})
	}
	if err := filling.Wait(); err != nil {
		return err
	}
	// A history that grew over weeks has long been written out and vacuumed; that work must not fall into the figures.
	if _, err := database.Exec(ctx, `VACUUM ANALYZE`); err != nil {
		return err
	}
	_, err := database.Exec(ctx, `CHECKPOINT`)
	return err
}
