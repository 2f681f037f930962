package reactor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/decl"
	"github.com/brine-sh/brine/internal/dispatch"
	"github.com/brine-sh/brine/store"
)

const (
	// A loop that fans out stays shallow, so depth alone would not stop it.
	mostReactionsInChain = 100_000
	periodicMaxAge       = time.Minute
)

// decision is a reaction with its outcome filled in, and the jobs to store with it.
type decision struct {
	store.PendingReaction
	jobs []*dispatch.Prepared
}

func failed(reaction store.PendingReaction, cause error) decision {
	reaction.Status, reaction.Error = store.ReactionFailed, cause.Error()
	return decision{PendingReaction: reaction}
}

// decide works out what a reaction does. It returns an error only if the fault is not the reaction's, so that it must
// stay pending.
func (r *Reactor) decide(ctx context.Context, reaction store.PendingReaction) (decision, error) {
	options, _, err := decl.Bind[Options](nil, reaction.Options)
	if err != nil {
		return failed(reaction, err), nil
	}
	if reason := whySuppressed(reaction, options); reason != "" {
		reaction.Status, reaction.Error = store.ReactionSuppressed, reason
		return decision{PendingReaction: reaction}, nil
	}
	calls, err := r.render(ctx, reaction.SLS, reaction.Event)
	if ctx.Err() != nil {
		return decision{}, ctx.Err()
	} else if err != nil {
		return failed(reaction, err), nil
	}
	return r.prepare(ctx, reaction, calls)
}

func whySuppressed(reaction store.PendingReaction, options Options) string {
	maxAge := options.MaxAge
	if maxAge == nil && reaction.Event.Periodic {
		maxAge = new(periodicMaxAge)
	}
	switch {
	case reaction.Event.Depth >= options.MaxDepth:
		return fmt.Sprintf("the event is %d reactions deep in its chain, and max_depth is %d", reaction.Event.Depth, options.MaxDepth)
	case reaction.ChainCount >= mostReactionsInChain:
		return fmt.Sprintf("the file has reacted %d times in this chain", reaction.ChainCount)
	case maxAge != nil && reaction.Age > *maxAge:
		return fmt.Sprintf("the event is %.0f s old, and max_age is %.0f s", reaction.Age.Seconds(), maxAge.Seconds())
	}
	return ""
}

// prepare dispatches all of a file's calls or none. A target that names no agent is no fault, since reactors use
// targets as conditions; but the reaction says so.
func (r *Reactor) prepare(ctx context.Context, reaction store.PendingReaction, calls []call) (decision, error) {
	decided := decision{PendingReaction: reaction}
	var unmatched []string
	for _, each := range calls {
		each.request.Cause = &reaction.Event
		job, err := r.dispatcher.Prepare(ctx, each.request)
		_, noMatch := errors.AsType[*dispatch.NoMatchError](err)
		_, invalid := errors.AsType[*dispatch.InvalidError](err)
		switch {
		case noMatch:
			unmatched = append(unmatched, each.explain(err).Error())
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
