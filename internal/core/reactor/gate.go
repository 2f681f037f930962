package reactor

import (
	"context"
	"fmt"
	"time"

	"github.com/brine-sh/brine/store"
)

// A gate is a rule's debounce and rate limit, for one file and key. It holds at most one reaction, the latest, which
// takes the place of the one before it. Only a reaction that would start a job meets the gate, so a push that the file
// passes over never replaces one that it wants.

// Without a bound, a steady stream of events would put the reaction off for ever.
const debouncesWaited = 10

func (o Options) gated() bool { return o.Debounce > 0 || o.RateLimit != nil }

// opensAt returns when a reaction that reaches the gate now may pass, and what keeps it until then.
func (o Options) opensAt(gate store.Gate, since time.Time) (at time.Time, by string) {
	longest := debouncesWaited * min(o.Debounce, 365*24*time.Hour)
	if o.MaxWait != nil {
		longest = *o.MaxWait
	}
	at, by = gate.Now.Add(min(o.Debounce, since.Add(longest).Sub(gate.Now))), store.ByDebounce
	if o.RateLimit != nil && gate.NthPassed != nil && (o.Debounce == 0 || gate.NthPassed.Add(o.RateLimit.Per).After(at)) {
		return gate.NthPassed.Add(o.RateLimit.Per), store.ByRateLimit
	}
	return at, by
}

// meetsGate is false of a reaction that has waited its time: nothing can have passed since, or it would be replaced.
func (d decision) meetsGate() bool {
	return d.Gate != "" && d.DueAt == nil && len(d.jobs) > 0
}

// passGate dispatches a reaction or holds it, and in the same commit suppresses the one that waited before it. That
// needs no lock: reactions reach a gate in order, and if the one that waited has gone meanwhile, its fence fails.
func (r *Reactor) passGate(ctx context.Context, decided decision) error {
	nth := 1
	if limit := decided.options.RateLimit; limit != nil {
		nth = limit.Count
	}
	gate, err := r.store.GateBefore(ctx, decided.Reaction, nth)
	if err != nil {
		return err
	} else if gate.Behind {
		return ErrBusy
	}
	since := gate.Now
	if gate.WaitingSince != nil {
		since = *gate.WaitingSince
	}
	opens, by := decided.options.opensAt(gate, since)
	err = r.store.Write(ctx, func(tx *store.Tx) error {
		if err := r.record(ctx, tx, replaced(gate.Waiting, decided.EventID, by)); err != nil {
			return err
		}
		if opens.After(gate.Now) {
			return tx.HoldReaction(ctx, decided.Seq, since, opens)
		}
		return r.write(ctx, tx, []decision{decided})
	})
	if store.BadData(err) {
		return r.commit(ctx, []decision{failed(decided.PendingReaction, err)})
	}
	return err
}

func replaced(waiting []int64, eventID, by string) []store.PendingReaction {
	reactions := make([]store.PendingReaction, len(waiting))
	for i, seq := range waiting {
		reactions[i].Reaction = store.Reaction{
			Seq: seq, Status: store.ReactionSuppressed, SuppressedBy: by, ReplacedBy: eventID,
			Error: fmt.Sprintf("%s held it back, and the later event %s took its place", by, eventID),
		}
	}
	return reactions
}
