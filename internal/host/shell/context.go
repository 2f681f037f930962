package shell

import "context"

// ambient is what a context says about every command run under it.
type ambient struct {
	env   *Environment
	runAs string
	umask *int
}

type ambientKey struct{}

func ambientOf(ctx context.Context) ambient {
	found, _ := ctx.Value(ambientKey{}).(ambient)
	return found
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
