package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/brine-sh/brine/internal/wire"
)

const tasksPerPoll = 200

type workQuery struct {
	agent   string
	running []int64
}

// Work returns what an agent may claim, in order, and which of its running tasks have been cancelled. Agents that ask
// together share a query.
func (s *Store) Work(ctx context.Context, agent string, running []int64) (wire.Work, error) {
	return s.workQueries.Do(ctx, workQuery{agent, running})
}

func (s *Store) findWork(ctx context.Context, queries []workQuery) ([]wire.Work, error) {
	found := make([]wire.Work, len(queries))
	rows, err := s.db.Query(ctx, `
		SELECT q.place - 1, t.id, j.jid, j.kind, j.function, j.args, j.kwargs, j.username, j.target, j.target_type,
		       CASE WHEN j.step IS NULL THEN '' ELSE coalesce(j.parent_jid, '') END
		FROM unnest($1::text[]) WITH ORDINALITY q (agent, place),
		     LATERAL (SELECT id, jid FROM tasks
		              WHERE agent = q.agent AND status = 'queued' AND released_at <= now() AND deadline > now() ORDER BY id LIMIT $2) t,
		     LATERAL (SELECT * FROM jobs WHERE jid = t.jid LIMIT 1) j
		ORDER BY t.id`, column(queries, func(q workQuery) string { return q.agent }), tasksPerPoll)
	if err != nil {
		return nil, err
	}
	_, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (place int, err error) {
		var t wire.Task
		err = row.Scan(&place, &t.ID, &t.JID, &t.Kind, &t.Function, decoded(&t.Args), decoded(&t.Kwargs), &t.User,
			decoded(&t.Target.V), &t.TargetType, &t.RunJID)
		found[place].Tasks = append(found[place].Tasks, t)
		return place, err
	})
	if err != nil {
		return nil, err
	}
	return found, s.findCancelled(ctx, queries, found)
}

func (s *Store) findCancelled(ctx context.Context, queries []workQuery, into []wire.Work) error {
	var running []int64
	for _, query := range queries {
		running = append(running, query.running...)
	}
	if len(running) == 0 {
		return nil
	}
	cancelled, err := many(ctx, s.db, pgx.RowToStructByPos[TaskClaim],
		`SELECT id, agent, '' FROM tasks WHERE id = ANY ($1) AND status = 'cancelled'`, running)
	agentOf := make(map[int64]string, len(cancelled))
	for _, task := range cancelled {
		agentOf[task.Task] = task.Agent
	}
	for i, query := range queries {
		for _, task := range query.running {
			if agentOf[task] == query.agent {
				into[i].Cancel = append(into[i].Cancel, task)
			}
		}
	}
	return err
}
