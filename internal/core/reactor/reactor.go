// Package reactor turns stored events into jobs, once for each event and file, in the order of their tag.
package reactor

import (
	"context"
	"log/slog"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/monitor"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/store"
)

// Reactor reacts to events.
type Reactor struct {
	book       rulebook
	store      *store.Store
	dispatcher *dispatch.Dispatcher
	host       *module.Host
	monitor    *monitor.Monitor
	log        *slog.Logger
}

// Parts are what a reactor is built on.
type Parts struct {
	// Rules are the configured ones.
	Rules      Rules
	Store      *store.Store
	Dispatcher *dispatch.Dispatcher
	// Host is the server's own, on which templates run.
	Host    *module.Host
	Monitor *monitor.Monitor
	Log     *slog.Logger
}

// New returns a reactor, and puts in force the rules that reactor.add has stored.
func New(ctx context.Context, p Parts) (*Reactor, error) {
	r := &Reactor{
		book: rulebook{configured: p.Rules}, store: p.Store, dispatcher: p.Dispatcher, host: p.Host,
		monitor: p.Monitor, log: p.Log,
	}
	return r, r.readAddedRules(ctx)
}
