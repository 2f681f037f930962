package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// planOnce is for statements that reach a few rows by their keys, as all in a transaction do. Left alone, Postgres
// plans most of them anew each time, which costs more than running them. A plan that is kept must not scan a table
// just because it was small then; and the cost that forbids a scan must not set off the JIT.
const planOnce = `SELECT set_config('plan_cache_mode', 'force_generic_plan', true),
	set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)`

// readByKeys sends the statements that queue adds in one round trip, under planOnce.
func (s *Store) readByKeys(ctx context.Context, queue func(*pgx.Batch)) error {
	var batch pgx.Batch
	batch.Queue(planOnce)
	queue(&batch)
	return markOutage(ctx, s.pool.SendBatch(ctx, &batch).Close())
}

// session is a connection that sends nothing until a statement's answer is needed. All that waits goes with that one,
// the BEGIN included. That halves a run's round trips: tools/distant counts 4.6 for each step, and 9.3 when BEGIN and
// COMMIT go by themselves, as with pgx.Tx and Batch.
type session struct {
	conn     *pgx.Conn
	begun    bool
	pipeline pgx.Batch
	// broken is why a pipeline failed. One that cannot be prepared or encoded is never sent, the BEGIN included, so
	// Postgres would not know to refuse the rest of the transaction.
	broken error
}

func (s *session) prepend(statements ...string) {
	s.pipeline.QueuedQueries = slices.Insert(s.pipeline.QueuedQueries, 0,
		column(statements, func(sql string) *pgx.QueuedQuery { return &pgx.QueuedQuery{SQL: sql} })...)
}

func (s *session) begin() {
	if !s.begun {
		s.begun = true
		s.prepend(`BEGIN`, planOnce)
	}
}

func (s *session) send(ctx context.Context) pgx.BatchResults {
	pipeline := s.pipeline
	s.pipeline = pgx.Batch{}
	return s.conn.SendBatch(ctx, &pipeline)
}

// commit needs no BEGIN if nothing was asked: Postgres runs a pipeline as one transaction.
func (s *session) commit(ctx context.Context) error {
	switch {
	case s.conn.PgConn().TxStatus() == 'E':
		return pgx.ErrTxCommitRollback
	case s.broken != nil:
		return s.broken
	case s.begun:
		s.pipeline.Queue(`COMMIT`)
	case s.pipeline.Len() == 0:
		return nil
	default:
		s.prepend(planOnce)
	}
	return s.send(ctx).Close()
}

// rollback may fail unseen: the pool discards a connection that is still in a transaction.
func (s *session) rollback(ctx context.Context) {
	if s.begun {
		_, _ = s.conn.Exec(ctx, `ROLLBACK`)
	}
}

// asTx gives the transaction in the form that River takes.
func (s *session) asTx(ctx context.Context) (pgx.Tx, error) {
	if s.broken != nil {
		return nil, s.broken
	}
	s.begin()
	if s.pipeline.Len() > 0 {
		if err := s.send(ctx).Close(); err != nil {
			return nil, err
		}
	}
	return s.conn.BeginTx(ctx, pgx.TxOptions{BeginQuery: ";"})
}

func (s *session) Exec(ctx context.Context, sql string, args ...any) (done pgconn.CommandTag, _ error) {
	if s.broken != nil {
		return done, s.broken
	}
	s.begin()
	s.pipeline.Queue(sql, args...).Exec(func(tag pgconn.CommandTag) error {
		done = tag
		return nil
	})
	s.broken = s.send(ctx).Close()
	return done, s.broken
}

func (s *session) Query(ctx context.Context, sql string, args ...any) (_ pgx.Rows, err error) {
	if s.broken != nil {
		return nil, s.broken
	}
	s.begin()
	earlier := s.pipeline.QueuedQueries
	s.pipeline.Queue(sql, args...)
	results := s.send(ctx)
	for i := 0; i < len(earlier) && err == nil; i++ {
		if read := earlier[i].Fn; read != nil {
			err = read(results)
		} else {
			_, err = results.Exec()
		}
	}
	last := &lastRows{results: results}
	if err == nil {
		last.Rows, err = results.Query()
	}
	if err != nil {
		_ = results.Close()
		s.broken = err
		return nil, err
	}
	return last, nil
}

// lastRows answers the last statement of a pipeline, and ends the pipeline when it is closed.
type lastRows struct {
	pgx.Rows
	results pgx.BatchResults
	err     error
}

func (r *lastRows) Next() bool {
	more := r.Rows.Next()
	if !more {
		r.Close()
	}
	return more
}

func (r *lastRows) Close() {
	r.Rows.Close()
	r.err = cmp.Or(r.err, r.results.Close())
}

func (r *lastRows) Err() error { return cmp.Or(r.Rows.Err(), r.err) }
