package store

// One connection listens for other servers' signals, and also watches for a failover: each second it asks whether the
// database still answers and takes writes. When it fails, every connection is taken to have failed with it. They are
// all closed, and their users connect again to whatever the URL leads to by then.

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/brine-sh/brine/internal/sys/retry"
)

const (
	probeEvery = time.Second
	// A probe waits for no lock and no disk, so a database that is only busy answers well within this.
	probeTimeout   = 5 * time.Second
	reconnectDelay = 200 * time.Millisecond
)

var errReplaced = errors.New("its commits wait for a standby, and the URL now leads to another primary")

func (s *Store) startWatching() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { s.watch(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

func (s *Store) watch(ctx context.Context) {
	var abandonedAt time.Time
	for ; ctx.Err() == nil; retry.Sleep(ctx, reconnectDelay) {
		conn, err := s.connector.findPrimary(ctx)
		if err != nil {
			s.log.Debug("no primary database was found", "cause", err)
			continue
		}
		if !abandonedAt.IsZero() {
			s.endAbandoned(ctx, conn, abandonedAt)
		}
		err = s.follow(ctx, conn)
		if ctx.Err() == nil {
			s.log.Warn("the database was lost; all connections to it are being made again", "cause", err)
			abandonedAt = time.Now()
			s.connector.abandon()
			s.pool.Reset()
		}
		_ = conn.Close(ctx)
	}
}

// endAbandoned frees the locks of backends that never heard their connections close, as when only the network failed.
func (s *Store) endAbandoned(ctx context.Context, conn *pgx.Conn, abandonedAt time.Time) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	_, err := conn.Exec(ctx, `
		SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE application_name = $1 AND query_start < now() - $2::interval`,
		applicationName(s.ServerID), time.Since(abandonedAt))
	if err != nil {
		s.log.Debug("abandoned connections were left to time out", "cause", err)
	}
}

// follow relays signals until the database fails a probe.
func (s *Store) follow(ctx context.Context, conn *pgx.Conn) error {
	limited, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if _, err := conn.Exec(limited, `LISTEN `+signalChannel); err != nil {
		return err
	}
	// Anything may have happened while nobody listened.
	s.Signals.WakeAll()
	for {
		if err := s.relaySignals(ctx, conn, probeEvery); err != nil {
			return err
		}
		if err := s.probe(ctx, conn); err != nil {
			return err
		}
	}
}

func (s *Store) probe(ctx context.Context, conn *pgx.Conn) error {
	here, err := askStanding(ctx, conn)
	switch {
	case err != nil:
		return fmt.Errorf("it does not answer: %w", err)
	case here.ReadOnly:
		return errReadOnly
	case !here.AwaitsStandby:
		return nil
	}
	// Either its standby is down, and there is nothing to do but wait, or that has been promoted.
	other, err := pgx.ConnectConfig(ctx, s.connector.config)
	if err != nil {
		s.log.Debug("no other primary database was found", "cause", err)
		return nil
	}
	defer func() { _ = other.Close(ctx) }()
	there, err := askStanding(ctx, other)
	if err == nil && !there.StartedAt.Equal(here.StartedAt) {
		return errReplaced
	}
	return nil
}

type standing struct {
	ReadOnly bool
	// AwaitsStandby says that a commit has been waiting for a synchronous standby.
	AwaitsStandby bool
	// StartedAt tells one Postgres from another.
	StartedAt time.Time
}

func askStanding(ctx context.Context, conn *pgx.Conn) (standing, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return one(ctx, conn, pgx.RowToStructByPos[standing], `
		SELECT current_setting('transaction_read_only') = 'on',
		       current_setting('synchronous_standby_names') <> '' AND EXISTS (
		           SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND query_start < now() - interval '2 seconds'),
		       pg_postmaster_start_time()`)
}
