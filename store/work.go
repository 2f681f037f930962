package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/brine-sh/brine/internal/wire"
)

// TasksPerPoll is the most that one Work holds.
const TasksPerPoll = 200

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
	err := s.readByKeys(ctx, func(batch *pgx.Batch) {
		findTasks(batch, queries, found)
		findCancelled(batch, queries, found)
	})
	return found, err
}

func findTasks(batch *pgx.Batch, queries []workQuery, into []wire.Work) {
	scan := func(row pgx.CollectableRow) (place int, err error) {
		var t wire.Task
		var unfinished, batch int
		var quiet bool
		err = row.Scan(&place, &t.ID, &t.JID, &t.Kind, &t.Function, decoded(&t.Args), decoded(&t.Kwargs), &t.User,
			decoded(&t.Target.V), &t.TargetType, &t.RunJID, &t.StartEvent, &t.Returners, decoded(&t.Metadata.V),
			&unfinished, &batch, &quiet)
		if !quiet {
			t.Live = new(wire.TermsFor(unfinished, batch))
		}
		into[place].Tasks = append(into[place].Tasks, t)
		return place, err
	}
	batch.Queue(`
		SELECT q.place - 1, t.id, j.jid, j.kind, j.function, j.args, j.kwargs, j.username, j.target, j.target_type,
		       CASE WHEN j.step IS NULL THEN '' ELSE coalesce(j.parent_jid, '') END, j.start_event,
		       `+returnersColumn+`, j.metadata, j.unfinished, j.batch, j.quiet
		FROM unnest($1::text[]) WITH ORDINALITY q (agent, place),
		     LATERAL (SELECT id, jid FROM tasks
		              WHERE agent = q.agent AND status = 'queued' AND released_at <= now() AND deadline > now()
		               ORDER BY id LIMIT $2) t,
		     LATERAL (SELECT * FROM jobs WHERE jid = t.jid LIMIT 1) j
		ORDER BY t.id`, column(queries, func(q workQuery) string { return q.agent }), TasksPerPoll,
	).Query(func(rows pgx.Rows) error {
		_, err := pgx.CollectRows(rows, scan)
		return err
	})
}

func findCancelled(batch *pgx.Batch, queries []workQuery, into []wire.Work) {
	var running []int64
	for _, query := range queries {
		running = append(running, query.running...)
	}
	if len(running) == 0 {
		return
	}
	batch.Queue(`SELECT id, agent FROM tasks WHERE id = ANY ($1) AND status = 'cancelled'`,
		running).Query(func(rows pgx.Rows) error {
		var task int64
		var agent string
		_, err := pgx.ForEachRow(rows, []any{&task, &agent}, func() error {
			for i, query := range queries {
				if query.agent == agent && slices.Contains(query.running, task) {
					into[i].Cancel = append(into[i].Cancel, task)
				}
			}
			return nil
		})
		return err
	})
}
