package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/core/archive"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/engine"
	"github.com/brine-sh/brine/internal/host/health"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/store"
)

const leaseEvery = time.Second

var errLeaseLost = errors.New("another server has taken this work over")

// Extensions runs a server's engines, and the feeds of its returners. Each runs on one server at a time, so that
// nothing is doubled, and another takes it over when that one goes.
type Extensions struct {
	store   *store.Store
	host    *module.Host
	board   *health.Board
	engines []engine.Engine
	// everywhere names the engines that each server runs for itself.
	everywhere []string
	feeds      []*archive.Feed
}

// NewExtensions reads the settings, and starts nothing.
func NewExtensions(
	ctx context.Context, cfg *config.Config, db *store.Store, host *module.Host, board *health.Board,
) (_ *Extensions, err error) {
	e := &Extensions{store: db, host: host, board: board, everywhere: value.Strings(cfg.Opts.Get(everywhereSetting))}
	if e.engines, err = ReadEngines(cfg); err != nil {
		return nil, err
	}
	e.feeds, err = archive.Feeds(ctx, cfg, db, host, board)
	return e, err
}

const everywhereSetting = "engines_on_every_server"

// ReadEngines returns a server's engines.
func ReadEngines(cfg *config.Config) ([]engine.Engine, error) {
	engines, err := engine.Read(cfg)
	for _, name := range value.Strings(cfg.Opts.Get(everywhereSetting)) {
		if err == nil && !slices.ContainsFunc(engines, func(each engine.Engine) bool { return each.Name == name }) {
			err = fmt.Errorf("%s: %s names %s, which is not in engines",
				cfg.Where(everywhereSetting), everywhereSetting, name)
		}
	}
	return engines, err
}

// Run returns once ctx has ended, and they have all stopped.
func (e *Extensions) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	for _, each := range e.engines {
		supervise := func(ctx context.Context) { each.Supervise(ctx, e.host, e.board) }
		if slices.Contains(e.everywhere, each.Name) {
			running.Go(func() { supervise(ctx) })
		} else {
			running.Go(func() { e.onOneServer(ctx, health.Engine, each.Name, supervise) })
		}
	}
	for _, feed := range e.feeds {
		running.Go(func() { e.onOneServer(ctx, feed.Setting, feed.Returner, feed.Run) })
	}
}

// onOneServer runs work whenever this server holds its lock. While the database is away nobody can say who does, so
// nothing changes; an engine's events then wait for engine.Confirm.
func (e *Extensions) onOneServer(ctx context.Context, kind, name string, work func(context.Context)) {
	lock := "brine " + kind + " " + name
	defer e.store.Locks.Release(lock)
	confirm := func() error {
		held, err := e.store.Locks.Try(lock)
		if err == nil && !held {
			return errLeaseLost
		}
		return err
	}
	var stop func()
	for going := true; going; going = retry.Sleep(ctx, leaseEvery) {
		switch err := confirm(); {
		case err == nil && stop == nil:
			stop = inBackground(engine.WithLease(ctx, confirm), work)
		case errors.Is(err, errLeaseLost):
			if stop != nil {
				e.host.Log.Warn(err.Error(), kind, name)
				stop()
			}
			stop = nil
			e.board.Set(kind, name, health.Standby, nil)
		}
	}
	if stop != nil {
		stop()
	}
}

// inBackground starts work. stop ends it, and waits for that.
func inBackground(ctx context.Context, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}
