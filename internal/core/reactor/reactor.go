// Package reactor turns stored events into jobs, once for each event and file, in the order of their tag.
package reactor

import (
	"context"
	"log/slog"
	"time"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/monitor"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/store"
)

const (
	reactionsPerCommit = 100
	// Jobs that are ready do not wait long for slow templates behind them.
	longestBatch = 25 * time.Millisecond
)

// Reactor reacts to events.
type Reactor struct {
	book       rulebook
	store      *store.Store
	dispatcher *dispatch.Dispatcher
	host       *module.Host
	monitor    *monitor.Monitor
	log        *slog.Logger
	drains     drains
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
		book: rulebook{configured: p.Rules}, store: p.Store, dispatcher: p.Dispatcher, host: p.Host, monitor: p.Monitor, log: p.Log,
		drains: newDrains(),
	}
	return r, r.readAddedRules(ctx)
}

func (r *Reactor) settle(ctx context.Context, pending []store.PendingReaction) error {
	var batch []decision
	read, began := time.Now(), time.Now()
	for i, reaction := range pending {
		// Slow templates before it must not hide that it has gone stale.
		reaction.Age += time.Since(read)
		decided, err := r.decide(ctx, reaction)
		if err != nil {
			return err
		}
		if decided.meetsGate() {
			// The gate must see all that came before.
			if err := r.commit(ctx, batch); err != nil {
				return err
			}
			if batch, err = nil, r.passGate(ctx, decided); err != nil {
				return err
			}
		} else if batch = append(batch, decided); i == len(pending)-1 || time.Since(began) > longestBatch {
			if err := r.commit(ctx, batch); err != nil {
				return err
			}
			batch, began = nil, time.Now()
		}
	}
	return nil
}

// commit stores reactions together with the jobs that they make. One that can never be stored fails alone.
func (r *Reactor) commit(ctx context.Context, batch []decision) error {
	if len(batch) == 0 {
		return nil
	}
	err := r.store.Write(ctx, func(tx *store.Tx) error { return r.write(ctx, tx, batch) })
	switch {
	case err == nil:
		r.logOutcomes(batch)
	case store.BadData(err) && len(batch) > 1:
		if err = r.commit(ctx, batch[:len(batch)/2]); err == nil {
			err = r.commit(ctx, batch[len(batch)/2:])
		}
	case store.BadData(err) && len(batch[0].jobs) > 0:
		err = r.commit(ctx, []decision{failed(batch[0].PendingReaction, err)})
	}
	return err
}

func (r *Reactor) write(ctx context.Context, tx *store.Tx, batch []decision) error {
	var prepared []*dispatch.Prepared
	for _, decided := range batch {
		prepared = append(prepared, decided.jobs...)
	}
	jobs, err := r.dispatcher.Insert(tx, prepared...)
	if err != nil {
		return err
	}
	settled := make([]store.PendingReaction, len(batch))
	for i, decided := range batch {
		settled[i] = decided.PendingReaction
		for range decided.jobs {
			settled[i].JIDs, jobs = append(settled[i].JIDs, jobs[0].JID), jobs[1:]
		}
	}
	return r.record(ctx, tx, settled)
}

// record stores outcomes, and has them counted once they are committed.
func (r *Reactor) record(ctx context.Context, tx *store.Tx, settled []store.PendingReaction) error {
	tx.AfterCommit(func() { r.monitor.CountReactions(settled) })
	return tx.SettleReactions(ctx, settled)
}

func (r *Reactor) logOutcomes(batch []decision) {
	for _, decided := range batch {
		if decided.Error != "" && decided.SuppressedBy != store.ByOwnRun {
			r.log.Warn("a reaction did not dispatch all that it asks for", "event", decided.EventID, "tag", decided.Event.Tag,
				"sls", decided.SLS, "status", decided.Status, "cause", decided.Error)
		}
	}
}
