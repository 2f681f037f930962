package store

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

const lockTimeout = 5 * time.Second

// Locks holds named locks among servers, all on one connection, so that a holder takes nothing from the pool and a
// dead server's locks go with it. They are lost if that connection is, so they only spare work: fence what matters.
type Locks struct {
	connector *connector
	mutex     sync.Mutex
	conn      *pgx.Conn
	held      map[string]bool
}

// Try takes a lock unless another server holds it. Taking it again changes nothing.
func (l *Locks) Try(name string) (bool, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	// No caller's context is used: cancelling a query would close the connection, and free everyone's locks.
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	if l.conn == nil || l.conn.IsClosed() {
		conn, err := l.connector.connect(ctx)
		if err != nil {
			return false, markOutage(ctx, err)
		}
		l.conn, l.held = conn, map[string]bool{}
	}
	if l.held[name] {
		return true, markOutage(ctx, l.conn.Ping(ctx))
	}
	var taken bool
	err := l.conn.QueryRow(ctx, `SELECT pg_try_advisory_lock(hashtextextended($1, 0))`, name).Scan(&taken)
	if taken {
		l.held[name] = true
	}
	return taken, markOutage(ctx, err)
}

// Release frees a lock.
func (l *Locks) Release(name string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	if l.held[name] {
		delete(l.held, name)
		if _, err := l.conn.Exec(ctx, `SELECT pg_advisory_unlock(hashtextextended($1, 0))`, name); err != nil {
			_ = l.conn.Close(ctx)
		}
	}
}

func (l *Locks) close() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.conn != nil {
		_ = l.conn.Close(context.Background())
	}
}
