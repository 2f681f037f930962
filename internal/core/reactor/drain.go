package reactor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/sys/panics"
	"github.com/brine-sh/brine/store"
)

// To drain a tag is to settle its pending reactions, oldest first: each is rendered, and its outcome is committed
// together with the jobs that it makes. This file does one short turn of that. Who takes a turn, and when, is for the
// package jobs to say. Any number may try at once, on any server, and order and uniqueness still hold: a turn reads the
// oldest of what is pending, and a commit fails if one of its reactions no longer is.

const (
	reactionsPerTurn = 100
	// A turn begins no further reaction after this long, so that a flood under one tag starves no other.
	longestTurn = 250 * time.Millisecond
	// Jobs that are ready wait no longer than this for the templates behind them.
	longestBatch = 25 * time.Millisecond
	// All that a turn does beside one rendering and its targets.
	turnSlack = time.Minute
)

// ErrBusy means that someone else is ahead, with this tag or with a gate that it shares. A turn soon after may work.
var ErrBusy = errors.New("another worker has reactions that come first")

// TurnTimeout is the longest that Drain can take.
func (r *Reactor) TurnTimeout() time.Duration { return r.renderTimeout() + targetTimeout + turnSlack }

// Drain takes one turn at a tag, and tells whether that may have left reactions pending.
func (r *Reactor) Drain(ctx context.Context, tag string) (more bool, err error) {
	defer panics.Recover(r.log, "the reactor", func(fault error) { err = fault })
	ctx, cancel := context.WithTimeout(ctx, r.TurnTimeout())
	defer cancel()
	pending, err := r.store.PendingReactions(ctx, tag, reactionsPerTurn)
	if err != nil {
		return false, err
	}
	left, err := r.settle(ctx, pending)
	if errors.Is(err, store.ErrAlreadySettled) {
		err = ErrBusy
	}
	return len(left) > 0 || len(pending) == reactionsPerTurn, err
}

// settle decides and commits reactions in order, and returns those for which the turn had no time.
func (r *Reactor) settle(
	ctx context.Context, pending []store.PendingReaction,
) (left []store.PendingReaction, err error) {
	var batch []decision
	began, batchBegan := time.Now(), time.Now()
	for ; len(pending) > 0 && time.Since(began) < longestTurn; pending = pending[1:] {
		reaction := pending[0]
		// Slow templates before it must not hide that it has gone stale.
		reaction.Age += time.Since(began)

		ready, committed := batch, make(chan error, 1)
		overdue := time.AfterFunc(longestBatch-time.Since(batchBegan), func() { committed <- r.commit(ctx, ready) })
		decided, err := r.decide(ctx, reaction)
		if !overdue.Stop() {
			err = cmp.Or(<-committed, err)
			batch, batchBegan = nil, time.Now()
		}
		if err != nil {
			// What came before need not be rendered again.
			return nil, cmp.Or(r.commit(ctx, batch), err)
		}
		if !decided.meetsGate() {
			batch = append(batch, decided)
			continue
		}
		// The gate must see all that came before.
		if err := r.commit(ctx, batch); err != nil {
			return nil, err
		}
		batch = nil
		if err := r.passGate(ctx, decided); err != nil {
			return nil, err
		}
	}
	return pending, r.commit(ctx, batch)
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
		for each := range slices.Chunk(batch, 1) {
			if err := r.commit(ctx, each); err != nil {
				return err
			}
		}
		return nil
	case store.BadData(err) && len(batch[0].jobs) > 0:
		return r.commit(ctx, []decision{failed(batch[0].PendingReaction, err)})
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
			r.log.Warn("a reaction did not dispatch all that it asks for", "event", decided.EventID,
				"tag", decided.Event.Tag, "sls", decided.SLS, "status", decided.Status, "cause", decided.Error)
		}
	}
}
