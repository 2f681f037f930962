package shell

import (
	"context"
	"slices"
)

// Observer learns that a command's process group has started, and that the command has ended. Commands that run in
// the background are not reported.
type Observer func(pgid int, running bool)

// ambient is what a context says about every command run under it.
type ambient struct {
	observers []Observer
	runAs     string
	umask     *int
}

type ambientKey struct{}

func ambientOf(ctx context.Context) ambient {
	found, _ := ctx.Value(ambientKey{}).(ambient)
	return found
}

// WithObserver adds an observer of the commands run under ctx. It may be called from several goroutines.
func WithObserver(ctx context.Context, observer Observer) context.Context {
	derived := ambientOf(ctx)
	derived.observers = append(slices.Clone(derived.observers), observer)
	return context.WithValue(ctx, ambientKey{}, derived)
}

// WithDefaults sets the user and umask of the commands under ctx that name none: a state's runas and umask.
func WithDefaults(ctx context.Context, runAs string, umask *int) context.Context {
	derived := ambientOf(ctx)
	derived.runAs, derived.umask = runAs, umask
	return context.WithValue(ctx, ambientKey{}, derived)
}

// DefaultUser returns the user that WithDefaults set, or "".
func DefaultUser(ctx context.Context) string {
	return ambientOf(ctx).runAs
}

func (a ambient) notify(pgid int, running bool) {
	for _, observer := range a.observers {
		observer(pgid, running)
	}
}
