package reactor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/store"
)

// This file works out what one reaction comes to, and stores nothing: it is suppressed by its rule's options, fails, or
// makes jobs. A fault of the file's is an outcome like any other. Any other fault leaves the reaction pending.

const (
	// A loop that fans out stays shallow, so depth alone would not stop it.
	mostReactionsInChain = 100_000
	periodicMaxAge       = time.Minute
	// Resolving targets can compile every agent's pillar.
	targetTimeout = 4 * time.Minute
)

// decision is a reaction with its outcome filled in, and the jobs to store with it.
type decision struct {
	store.PendingReaction
	options Options
	jobs    []*dispatch.Prepared
}

func failed(reaction store.PendingReaction, cause error) decision {
	reaction.Status, reaction.Error = store.ReactionFailed, secret.HideLogins(cause.Error())
	return decision{PendingReaction: reaction}
}

// decide works out what a reaction does. It returns an error only if the fault is not the reaction's, so that it must
// stay pending.
func (r *Reactor) decide(ctx context.Context, reaction store.PendingReaction) (decision, error) {
	options, err := readOptions(reaction.Options)
	if err != nil {
		return failed(reaction, err), nil
	}
	if by, reason := whySuppressed(reaction, options); by != "" {
		reaction.Status, reaction.SuppressedBy, reaction.Error = store.ReactionSuppressed, by, reason
		return decision{PendingReaction: reaction}, nil
	}
	if reaction.Event.Data == nil {
		if reaction.Event, err = r.store.Event(ctx, reaction.EventID); err != nil {
			return decision{}, err
		}
	}
	watched, outage := store.WatchOutage(ctx)
	calls, err := r.renderInTime(watched, reaction.SLS, reaction.Event)
	if err != nil {
		return failed(reaction, err), cmp.Or(ctx.Err(), outage())
	}
	limited, cancel := context.WithTimeout(ctx, targetTimeout)
	defer cancel()
	decided, err := r.prepare(limited, reaction, calls)
	if err != nil && limited.Err() != nil {
		return failed(reaction, fmt.Errorf("%s: its targets were not resolved within %s", reaction.SLS,
			targetTimeout)), ctx.Err()
	}
	decided.options = options
	if _, missing := store.KeyOf(reaction.Event.Data, options.Key); missing != "" && len(decided.jobs) > 0 {
		// Events about different things would otherwise replace each other.
		return failed(reaction, fmt.Errorf("%s: the event has no '%s', which is the key of its rule",
			reaction.SLS, missing)), err
	}
	return decided, err
}

func whySuppressed(reaction store.PendingReaction, options Options) (by, reason string) {
	maxAge := options.MaxAge
	if maxAge == nil && reaction.Event.Periodic {
		maxAge = new(periodicMaxAge)
	}
	switch {
	case isOwnRun(reaction.Event) && !options.OwnRuns:
		return store.ByOwnRun, "a reaction started this runner or wheel function, and the rule does not set own_runs"
	case reaction.Event.Depth >= options.MaxDepth:
		return store.ByDepth, fmt.Sprintf("the event is %d reactions deep in its chain, and max_depth is %d",
			reaction.Event.Depth, options.MaxDepth)
	case reaction.ChainCount >= mostReactionsInChain:
		return store.ByChainSize, fmt.Sprintf("the file has reacted %d times in this chain", reaction.ChainCount)
	case maxAge != nil && reaction.Age > *maxAge:
		return store.ByAge, fmt.Sprintf("the event is %.1f s old, and max_age is %g s", reaction.Age.Seconds(),
			maxAge.Seconds())
	}
	return "", ""
}

// isOwnRun picks the events that Salt's reactor passes over, on which trees that react to salt/run/* rely not to loop.
func isOwnRun(event store.Event) bool {
	return event.Origin == store.OriginJob && !strings.HasPrefix(event.Tag, "salt/job/") &&
		event.Data.GetString("user") == user
}

// prepare dispatches all of a file's calls or none. A target that names no agent is no fault, since reactors use
// targets as conditions; but the reaction says so.
func (r *Reactor) prepare(ctx context.Context, reaction store.PendingReaction, calls []Call) (decision, error) {
	decided := decision{PendingReaction: reaction}
	var unmatched []string
	for _, each := range calls {
		each.Request.Cause = &reaction.Event
		job, err := r.dispatcher.Prepare(ctx, each.Request)
		_, noMatch := errors.AsType[*dispatch.NoMatchError](err)
		_, invalid := errors.AsType[*dispatch.InvalidError](err)
		switch {
		case noMatch:
			unmatched = append(unmatched, each.explain(err).Error())
		case invalid && len(each.Unused) > 0:
			return failed(reaction, each.explain(fmt.Errorf("%w (%s)", err, each.UnusedNote()))), nil
		case invalid:
			return failed(reaction, each.explain(err)), nil
		case err != nil:
			return decision{}, err
		default:
			decided.jobs = append(decided.jobs, job)
		}
	}
	decided.Status, decided.Error = store.ReactionDispatched, strings.Join(unmatched, "\n")
	if len(decided.jobs) == 0 {
		decided.Status = store.ReactionEmpty
	}
	return decided, nil
}
