package postgres

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"
)

// Options describe a private Postgres.
type Options struct {
	// Dir holds all its files, as an absolute path.
	Dir string
	// BinDir holds its programs. If empty, they are looked for.
	BinDir string
	// Disposable trades durability for speed, and allows more connections. It is for tests.
	Disposable bool
}

// Start runs a private Postgres until Close, and restarts it if it dies. ctx bounds only the first start.
func Start(ctx context.Context, options Options, log *slog.Logger) (_ *Database, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("the private Postgres in %s cannot start: %w", options.Dir, err)
		}
	}()
	c, err := openCluster(options)
	if err != nil {
		return nil, err
	}
	server, err := c.start(ctx, log)
	if err != nil {
		c.close()
		return nil, err
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		defer c.close()
		c.supervise(running, server, log)
	}()
	return &Database{URL: c.url(), Private: true, binDir: c.binaries.dir, stop: func() { stop(); <-stopped }}, nil
}

// start returns once Postgres takes connections, however long its recovery from a crash needs.
func (c *cluster) start(ctx context.Context, log *slog.Logger) (*process, error) {
	lockedHome, err := c.lockHome(ctx)
	if err != nil {
		return nil, err
	}
	defer lockedHome.Close()
	if err := c.initialise(ctx, lockedHome); err != nil {
		return nil, err
	}
	if err := c.removeStaleLocks(); err != nil {
		return nil, err
	}
	server, err := startProcess(c.command(lockedHome, "postgres", c.serverArgs()...), func(line string) {
		log.Log(ctx, levelOf(line), "postgres: "+line)
	})
	if err != nil {
		return nil, err
	}
	err = poll(ctx, func() (bool, error) {
		select {
		case <-server.done:
			return false, server.failure()
		default:
			_, ready := c.readPIDFile()
			return ready, nil
		}
	})
	if err != nil {
		server.stop()
		return nil, err
	}
	return server, nil
}

func (c *cluster) supervise(ctx context.Context, server *process, log *slog.Logger) {
	for server != nil {
		select {
		case <-ctx.Done():
			server.stop()
			return
		case <-server.done:
			log.Error("the private Postgres stopped, and is being started again", "how", server.cmd.ProcessState.String())
			server = c.restart(ctx, log)
		}
	}
}

// restart keeps trying, and returns nil only when ctx ends.
func (c *cluster) restart(ctx context.Context, log *slog.Logger) *process {
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 5*time.Second) {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		server, err := c.start(ctx, log)
		if err == nil {
			return server
		}
		if ctx.Err() == nil {
			log.Error("the private Postgres cannot start", "error", err)
		}
	}
}

// levelOf leaves out of the usual log what is routine, and the errors that reach brine as a query's answer.
func levelOf(line string) slog.Level {
	if strings.HasPrefix(line, "PANIC:") || strings.HasPrefix(line, "WARNING:") ||
		strings.Contains(line, "terminated by signal") {
		return slog.LevelWarn
	}
	return slog.LevelDebug
}
