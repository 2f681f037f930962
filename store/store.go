// Package store keeps brine's state in Postgres, with a file for each kind of thing and the SQL in plain sight.
//
// Reads are methods of Queries, which both Store and Tx have. Writes that others must hear of are methods of Tx.
package store

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/migrations"
)

const (
	poolSize = 8
	// A transaction may read through the pool, as when a run resolves a target. If transactions could take every
	// connection, all would wait for ever; so would the heartbeat, behind the locks of a paused server.
	keptForReads = 3
	// RiverCooldown is short because River drops a notification that follows another within it. That job then waits
	// for the next poll.
	RiverCooldown = time.Millisecond
)

type database interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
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

	pool        *pgxpool.Pool
	connector   *connector
	log         *slog.Logger
	masking     masking
	rules       atomic.Pointer[Rules]
	pendingTags chan PendingTag
	fullShares  atomic.Pointer[map[share]bool]
	feed        *feed
	notices     map[string]bool
	// river only inserts jobs. The client that works them is the package jobs'.
	river       *river.Client[pgx.Tx]
	deliveries  *Batcher[Delivery, Delivered]
	pings       *Batcher[struct{}, struct{}]
	workQueries *Batcher[workQuery, wire.Work]
	// writers has a place for each transaction that may be open.
	writers        chan struct{}
	jobsInHand     sync.Map
	shortageMinute atomic.Int64
	alone          atomic.Bool
	stopWatching   func()
}

// Options are what a commit needs to know of the server.
type Options struct {
	// Rules decide the reactions that each event gets.
	Rules Rules
	// Secrets are the server's. With none, nothing is masked.
	Secrets *secret.Set
	// Settings may name more secret keys of a pillar.
	Settings *value.Dict
	// Notices holds the kinds of notice that are stored.
	Notices map[string]bool
}

// Open connects and migrates.
func Open(ctx context.Context, url string, options Options, log *slog.Logger) (*Store, error) {
	s := &Store{
		ServerID: rand.Text(), Signals: newSignals(), pendingTags: make(chan PendingTag, pendingTagsKept), log: log,
	}
	s.feed, s.notices = newFeed(), options.Notices
	s.UseRules(options.Rules)
	s.masking.secrets, s.masking.settings, s.masking.loads.serve = options.Secrets, options.Settings, s.loadFingerprints
	config, err := poolConfig(url)
	if err != nil {
		return nil, err
	}
	if s.river, err = river.NewClient(riverpgxv5.New(nil), &river.Config{FetchCooldown: RiverCooldown}); err != nil {
		return nil, err
	}
	s.connector = newConnector(config.ConnConfig, s.ServerID)
	if err := s.connector.checkSessions(ctx); err != nil {
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	config.BeforeConnect = func(_ context.Context, next *pgx.ConnConfig) error {
		*next = *s.connector.nextConfig()
		return nil
	}
	if s.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	if err := migrations.Apply(ctx, s.pool); err != nil {
		s.pool.Close()
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	s.db = s.pool
	s.Locks = &Locks{connector: s.connector}
	s.writers = make(chan struct{}, max(config.MaxConns-keptForReads, 1))
	s.pings = NewBatcher(s, func(_ context.Context, _ *Tx, pings []struct{}) ([]struct{}, error) { return pings, nil })
	s.deliveries = NewBatcher(s, deliver).LimitBytes(func(d Delivery) int { return SizeOf(d.Event.Data) })
	s.workQueries = &Batcher[workQuery, wire.Work]{serve: s.findWork}
	s.stopWatching = s.startWatching()
	if _, err := s.Secrets(ctx); err != nil {
		s.Close()
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	return s, nil
}

func poolConfig(url string) (*pgxpool.Config, error) {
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
	return config, nil
}

func applicationName(serverID string) string {
	return "brine " + serverID
}

// Pool is for River's driver.
func (s *Store) Pool() *pgxpool.Pool { return s.pool }

// Close ends every connection.
func (s *Store) Close() {
	s.Locks.close()
	// The watch outlasts the pool, which would be slow to close if the database were silent.
	s.pool.Close()
	s.stopWatching()
}
