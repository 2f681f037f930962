package module

import (
	"context"
	"slices"

	"github.com/brine-sh/brine/internal/data/glob"
)

// Narrowing says which modules a caller of Resolver.Names is asking about. A resolver may leave out any other that is
// costly to list: to list Salt's own modules is to import hundreds of files.
type Narrowing struct {
	isSet bool
	globs []string
}

type narrowingKey struct{}

// Narrowed returns a call for Names that asks only about the modules that match one of some globs.
func Narrowed(call *Call, globs ...string) *Call {
	return call.WithContext(context.WithValue(call.Context, narrowingKey{}, Narrowing{true, globs}))
}

// TakeNarrowing returns a call's narrowing, and the call without it.
func TakeNarrowing(call *Call) (Narrowing, *Call) {
	narrowing, _ := call.Context.Value(narrowingKey{}).(Narrowing)
	return narrowing, call.WithContext(context.WithValue(call.Context, narrowingKey{}, nil))
}

// IsEmpty tells whether no module is asked about.
func (n Narrowing) IsEmpty() bool { return n.isSet && len(n.globs) == 0 }

// Includes tells whether a module is asked about.
func (n Narrowing) Includes(name string) bool {
	return !n.isSet || slices.ContainsFunc(n.globs, func(pattern string) bool { return glob.Match(pattern, name) })
}
