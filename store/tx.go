package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/sys/panics"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/riverqueue/river"
)

// Tx is one transaction. Statements whose answer nobody needs wait in a pipeline, and go with the commit; so a
// transaction that only writes takes one round trip.
type Tx struct {
	Queries
	store   *Store
	session *session
	events  []NewEvent
	work    []river.InsertManyParams
	topics  map[string]struct{}
	after   []func()
	// fingerprints are those of the secrets in what it stores.
	fingerprints secret.Fingerprints
	// versioned says that the transaction has taken the next version of the fleet.
	versioned bool
	// ahead is what StoreResults has read for the runs that its results move on.
	ahead runsAhead
}

const attemptsAfterConflict = 4

// Write runs work in a transaction. After a deadlock it runs it again, so work must change nothing but the database.
func (s *Store) Write(ctx context.Context, work func(tx *Tx) error) (err error) {
	for range attemptsAfterConflict {
		if err = s.writeOnce(ctx, work); !isConflict(err) {
			break
		}
	}
	s.reportShortage(err)
	return err
}

// reportShortage logs a full disk and the like, once a minute. Callers take it for an outage and only try again, and
// small writes may still work, so nothing else would name it.
func (s *Store) reportShortage(err error) {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && strings.HasPrefix(refusal.Code, "53") {
		if minute := time.Now().Unix() / 60; s.shortageMinute.Swap(minute) != minute {
			s.log.Error("the database lacks the resources to store work", "cause", err)
		}
	}
}

func isConflict(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	// Two servers can pick one jid in the same microsecond.
	return ok && (refusal.Code == "40P01" || refusal.ConstraintName == "jobs_pkey")
}

func (s *Store) writeOnce(ctx context.Context, work func(tx *Tx) error) (err error) {
	select {
	case s.writers <- struct{}{}:
		defer func() { <-s.writers }()
	case <-ctx.Done():
		return markOutage(ctx, ctx.Err())
	}
	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		return markOutage(ctx, err)
	}
	defer conn.Release()
	tx := &Tx{store: s, session: &session{conn: conn.Conn()}, topics: map[string]struct{}{}}
	tx.db = tx.session
	defer func() {
		if err != nil {
			tx.session.rollback(ctx)
		}
	}()
	defer panics.Recover(s.log, "a transaction", func(fault error) { err = fault })
	if err := work(tx); err != nil {
		return err
	}
	return markOutage(ctx, tx.commit(ctx))
}

// Wake signals topics, on every server, once the transaction has committed.
func (t *Tx) Wake(topics ...string) {
	for _, topic := range topics {
		t.topics[topic] = struct{}{}
	}
}

// AfterCommit calls work once the transaction has committed, if it does. It must not wait.
func (t *Tx) AfterCommit(work func()) {
	t.after = append(t.after, work)
}

// Enqueue adds a River job that commits with the transaction.
func (t *Tx) Enqueue(args river.JobArgs, options *river.InsertOpts) {
	t.work = append(t.work, river.InsertManyParams{Args: args, InsertOpts: options})
}

// queue runs a statement before the transaction's next query, or with its commit.
func (t *Tx) queue(sql string, args ...any) *pgx.QueuedQuery {
	return t.session.pipeline.Queue(sql, args...)
}

// awaitDurable makes the commit wait for a synchronous standby even if it changes nothing, by locking a row. A repeated
// request may find its first try's work, which Postgres shows before the standby has it if that try was cut off.
func (t *Tx) awaitDurable() {
	if len(t.events) == 0 {
		t.queue(`SELECT FROM brine_migrations WHERE pg_current_xact_id_if_assigned() IS NULL LIMIT 1 FOR KEY SHARE`)
	}
}

func (t *Tx) commit(ctx context.Context) error {
	reactions := t.matchRules()
	if len(t.work) > 0 {
		begun, err := t.session.asTx(ctx)
		if err != nil {
			return err
		}
		if _, err := t.store.river.InsertManyTx(ctx, begun, t.work); err != nil {
			return err
		}
	}
	t.storeFingerprints()
	if err := t.storeEvents(reactions); err != nil {
		return err
	}
	t.signalOthers()
	if err := t.session.commit(ctx); err != nil {
		return err
	}
	t.store.Signals.Wake(slices.Collect(maps.Keys(t.topics))...)
	for _, work := range t.after {
		work()
	}
	return nil
}
