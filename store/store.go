// Package store keeps brine's state in Postgres, with a file for each kind of thing and the SQL in plain sight.
//
// Reads are methods of Queries, which both Store and Tx have. Writes that others must hear of are methods of Tx.
package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/migrations"
)

// ErrNotFound means that no row has that id.
var ErrNotFound = errors.New("not found")

const (
	poolSize = 8
	// A transaction may read through the pool, as when a run resolves a target. If transactions could take every
	// connection, all would wait for ever; so would the heartbeat, behind the locks of a paused server.
	keptForReads   = 3
	connectTimeout = 5 * time.Second
)

type database interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// Queries runs statements on the pool, or in a transaction.
type Queries struct {
	db database
}

// Store is one server's handle on the database.
type Store struct {
	Queries
	// ServerID names this process among the servers.
	ServerID string
	Signals  *Signals
	Locks    *Locks
	// Rules gives the reactions that an event with this tag gets. Set it before the first write.
	Rules func(tag string) []Rule
	// OnPending, if set, hears of tags once reactions under them are committed. It must not wait.
	OnPending func(tags []string)
	// OnSettled, if set, hears of reactions once their outcome is committed.
	OnSettled func([]PendingReaction)
	// Queue takes River jobs. Set it before the first write.
	Queue *river.Client[pgx.Tx]

	pool        *pgxpool.Pool
	log         *slog.Logger
	deliveries  *Shared[Delivery, Delivered]
	workQueries *Shared[workQuery, wire.Work]
	// writers has a place for each transaction that may be open.
	writers        chan struct{}
	jobsInHand     sync.Map
	shortageMinute atomic.Int64
	alone          atomic.Bool
	stopListening  func()
}

// Open connects and migrates.
func Open(ctx context.Context, url string, log *slog.Logger) (*Store, error) {
	s := &Store{ServerID: rand.Text(), Signals: newSignals(), Rules: func(string) []Rule { return nil }, log: log}
	config, err := poolConfig(url, s.ServerID)
	if err != nil {
		return nil, err
	}
	if s.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	if err := migrations.Apply(ctx, s.pool); err != nil {
		s.pool.Close()
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	s.db = s.pool
	s.Locks = &Locks{config: config.ConnConfig}
	s.writers = make(chan struct{}, max(config.MaxConns-keptForReads, 1))
	s.deliveries = Share(s, deliver)
	s.workQueries = &Shared[workQuery, wire.Work]{serve: s.findWork}
	s.stopListening = s.startListening(config.ConnConfig)
	return s, nil
}

func poolConfig(url, serverID string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("the database URL: %w", err)
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = poolSize
	}
	config.MaxConnIdleTime = time.Minute
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	params := config.ConnConfig.RuntimeParams
	params["application_name"] = applicationName(serverID)
	// A paused or powered-off server must not keep its locks.
	params["idle_in_transaction_session_timeout"] = "30s"
	params["tcp_keepalives_idle"], params["tcp_keepalives_interval"], params["tcp_keepalives_count"] = "10", "5", "3"
	return config, nil
}

func applicationName(serverID string) string {
	return "brine " + serverID
}

// Pool is for River's driver.
func (s *Store) Pool() *pgxpool.Pool { return s.pool }

// Close ends every connection.
func (s *Store) Close() {
	s.stopListening()
	s.Locks.close()
	s.pool.Close()
}

// Unavailable tells whether err means that the database cannot serve just now, so that a later try may work.
func Unavailable(err error) bool {
	_, noConnection := errors.AsType[*pgconn.ConnectError](err)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && !noConnection {
		// Connection faults, a read-only standby, deadlocks, no resources, shutdown, and I/O errors.
		return slices.ContainsFunc([]string{"08", "25006", "25P03", "40", "53", "57", "58"}, func(class string) bool {
			return strings.HasPrefix(refusal.Code, class)
		})
	}
	_, networkFault := errors.AsType[net.Error](err)
	return noConnection || networkFault || pgconn.SafeToRetry(err) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}

// Secret returns the secret of that name. The first server to ask for it makes it.
func (q Queries) Secret(ctx context.Context, name string, create func() ([]byte, error)) ([]byte, error) {
	var secret []byte
	err := q.db.QueryRow(ctx, `SELECT value FROM secrets WHERE name = $1`, name).Scan(&secret)
	if !errors.Is(err, pgx.ErrNoRows) {
		return secret, err
	}
	if secret, err = create(); err != nil {
		return nil, err
	}
	err = q.db.QueryRow(ctx, `
		INSERT INTO secrets VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING value`,
		name, secret).Scan(&secret)
	return secret, err
}

// ReplaceSecret stores what next makes of a secret. Servers that do so together take turns.
func (t *Tx) ReplaceSecret(ctx context.Context, name string, next func(current []byte) ([]byte, error)) error {
	secret, err := one(ctx, t.db, pgx.RowTo[[]byte], `SELECT value FROM secrets WHERE name = $1 FOR UPDATE`, name)
	if err == nil {
		secret, err = next(secret)
	}
	t.later(`UPDATE secrets SET value = $2 WHERE name = $1`, name, secret)
	return err
}

// BadData tells whether err means that something can never be stored, however often it is tried.
func BadData(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	// Data exceptions, and limits such as the size of an index entry.
	return errors.Is(err, value.ErrTooLarge) || ok && (strings.HasPrefix(refusal.Code, "22") || strings.HasPrefix(refusal.Code, "54"))
}
