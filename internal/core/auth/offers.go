package auth

import (
	"context"
	"maps"
	"slices"

	"github.com/brine-sh/brine/internal/core/auth/acl"
)

// These tell a page what to offer, by the same checks that a request then meets.

// May is Identity.May, with the further limits on runners that reach the history or admit hosts.
func (r *Reader) May(ctx context.Context, call acl.Call) error {
	if err := r.who.May(call); err != nil {
		return err
	}
	return r.checkRunner(ctx, call)
}

// MayCall tells whether the user may call a function on some agents, with some arguments.
func (r *Reader) MayCall(kind, function string) bool {
	return r.who.rules.NamesOfKind(kind, function) &&
		(r.seesAll || !readsEvents(acl.Call{Kind: kind, Function: function}))
}

// Functions lists all that MayCall allows of the built-in functions, and of those that the user's rules spell out.
func (r *Reader) Functions(kind string) []string {
	names := r.who.rules.LiteralNames()
	for _, function := range r.service.dispatcher.BuiltIns[kind].All() {
		names = append(append(names, function.Name), function.Aliases...)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !r.MayCall(kind, name) })
	slices.Sort(names)
	return slices.Compact(names)
}

// MayCallAny tells whether Functions would list any, or a rule allows some function of the user's own.
func (r *Reader) MayCallAny(kind string) bool {
	return r.who.rules.HasKind(kind) || r.who.rules.HasKind("") && len(r.Functions(kind)) > 0
}

// OpenableJobs returns those of the jids that Job would give.
func (r *Reader) OpenableJobs(ctx context.Context, jids []string) ([]string, error) {
	unjudged := slices.DeleteFunc(slices.Clone(jids), func(jid string) bool { return r.verdicts[jid] })
	openable := slices.DeleteFunc(slices.Clone(jids), func(jid string) bool { return !r.verdicts[jid] })
	visible, err := r.seesJIDs(ctx, unjudged)
	return slices.AppendSeq(openable, maps.Keys(visible)), err
}

// OpenableEvents returns those of the ids that Event would give.
func (r *Reader) OpenableEvents(ctx context.Context, ids []string) (openable []string, _ error) {
	events, err := r.service.store.EventsByID(ctx, ids)
	for _, event := range events {
		if sees, err := r.SeesEvent(ctx, event); err != nil {
			return nil, err
		} else if sees || r.CouldHavePosted(event) {
			openable = append(openable, event.ID)
		}
	}
	return openable, err
}
