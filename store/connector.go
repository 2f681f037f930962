package store

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// connectTimeout is for each address in turn.
	connectTimeout = 5 * time.Second
	// The kernel gives up on a socket whose peer has acknowledged nothing for this long. Its own limit is 15 minutes.
	silentSocketTimeout = 10 * time.Second
)

var (
	errReadOnly   = errors.New("the database is read-only, as a standby is")
	errAbandoned  = errors.New("the connection to the database was given up")
	errPassedOver = errors.New("this address was not the primary")
	errPooled     = errors.New("database_url leads to a pooler in transaction or statement mode, where LISTEN and " +
		"advisory locks do not work: set PgBouncer's pool_mode to session, or connect to Postgres itself")
)

var dialer = net.Dialer{
	KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: silentSocketTimeout / 2, Interval: time.Second, Count: 5},
	Control:         limitSilence,
}

// connector makes all of a server's connections, River's too, and only to a database that takes writes. It can close
// them all at once, whoever is using them.
type connector struct {
	config *pgx.ConnConfig

	mutex sync.Mutex
	// term ends when the connections that were made in it are abandoned.
	term    context.Context
	endTerm context.CancelFunc
	// passedOver holds the addresses that findPrimary tried in vain, each of which may cost a whole connectTimeout.
	passedOver []string
}

func newConnector(config *pgx.ConnConfig, serverID string) *connector {
	c := &connector{config: config.Copy()}
	c.term, c.endTerm = context.WithCancel(context.Background())
	c.config.ValidateConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		return beginSession(ctx, conn, applicationName(serverID))
	}
	return c
}

// beginSession refuses a standby, and sets the limits by which a paused or powered-off server loses its locks. They are
// no start-up parameters, because PgBouncer refuses those.
func beginSession(ctx context.Context, conn *pgconn.PgConn, name string) error {
	result := conn.ExecParams(ctx, `
		SELECT current_setting('transaction_read_only'), set_config('application_name', $1, false),
		       set_config('idle_in_transaction_session_timeout', '30s', false),
		       set_config('tcp_keepalives_idle', '10', false),
		       set_config('tcp_keepalives_interval', '5', false), set_config('tcp_keepalives_count', '3', false)`,
		[][]byte{[]byte(name)}, nil, nil, nil).Read()
	if result.Err == nil && string(result.Rows[0][0]) == "on" {
		return errReadOnly
	}
	return result.Err
}

// nextConfig is for one connection of the current term.
func (c *connector) nextConfig() *pgx.ConnConfig {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	config, term, passedOver := c.config.Copy(), c.term, c.passedOver
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		if slices.Contains(passedOver, address) {
			return nil, errPassedOver
		}
		return dial(ctx, term, network, address)
	}
	return config
}

func (c *connector) connect(ctx context.Context) (*pgx.Conn, error) {
	return pgx.ConnectConfig(ctx, c.nextConfig())
}

// findPrimary tries every address, and spares later connections those that failed.
func (c *connector) findPrimary(ctx context.Context) (*pgx.Conn, error) {
	c.mutex.Lock()
	config, term := c.config.Copy(), c.term
	c.mutex.Unlock()
	var tried []string
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		c.mutex.Lock()
		tried = append(tried, address)
		c.mutex.Unlock()
		return dial(ctx, term, network, address)
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	found := tried[len(tried)-1]
	c.passedOver = slices.DeleteFunc(slices.Clone(tried), func(address string) bool { return address == found })
	return conn, nil
}

// abandon closes every connection, which fails whatever waits on one.
func (c *connector) abandon() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.endTerm()
	c.term, c.endTerm = context.WithCancel(context.Background())
	c.passedOver = nil
}

// dial returns a socket that closes with its term, and makes none after it. pgx dials again to cancel a broken
// connection's query, and would keep its place in the pool for 15 s if that went unanswered.
func dial(ctx, term context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(term, cancel)()
	conn, err := dialer.DialContext(ctx, network, address)
	if err == nil {
		return &socket{conn, context.AfterFunc(term, func() { _ = conn.Close() })}, nil
	}
	if term.Err() != nil {
		return nil, errAbandoned
	}
	return nil, err
}

type socket struct {
	net.Conn
	leaveTerm func() bool
}

func (s *socket) Close() error {
	s.leaveTerm()
	return s.Conn.Close()
}

// checkSessions fails unless each connection has a backend of its own. A pooler that lends them out gives either the
// same one to both connections, or two to the first.
func (c *connector) checkSessions(ctx context.Context) error {
	first, err := c.findPrimary(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = first.Close(ctx) }()
	second, err := c.connect(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = second.Close(ctx) }()
	var backends [4]int
	for i, conn := range []*pgx.Conn{first, first, second, first} {
		err := conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&backends[i])
		if err != nil {
			return err
		}
	}
	if backends[1] != backends[0] || backends[2] == backends[0] || backends[3] != backends[0] {
		return errPooled
	}
	return nil
}
