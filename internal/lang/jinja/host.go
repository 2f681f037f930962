package jinja

import "github.com/brine-sh/brine/internal/data/value"

// Func is a function that the host offers to templates. Marks on its result are the host's affair.
// Its kwargs may be nil, which reads as empty.
type Func func(args []any, kwargs *value.Dict) (any, error)

// Call implements Callable.
func (f Func) Call(args []any, kwargs *value.Dict) (any, error) { return f(args, kwargs) }

// TypeName implements value.Object.
func (Func) TypeName() string { return "function" }

// Repr implements value.Object.
func (Func) Repr() string { return "<function>" }

// Lazy is a variable that is computed when a template first reads it, once per rendering.
type Lazy func() (any, error)

// TypeName implements value.Object.
func (Lazy) TypeName() string { return "lazy" }

// Repr implements value.Object.
func (Lazy) Repr() string { return "<lazy>" }

// Callable is a host object that a template can call.
type Callable interface {
	Call(args []any, kwargs *value.Dict) (any, error)
}

// Attributer is a host object that answers object.name. As in Jinja, object['name'] falls back on it.
type Attributer interface {
	Attr(name string) (any, bool)
}

// Indexer is a host object that answers object[key]. As in Jinja, object.name falls back on it.
type Indexer interface {
	Item(key any) (any, bool)
}

// Container is a host object that answers `item in object`.
type Container interface {
	Contains(item any) bool
}

// Namer is a host object that lists its keys, for loops and for the nearest name to a typo.
type Namer interface {
	Names() []string
}

// Explainer is a host object that words the error for a key or attribute that it lacks.
type Explainer interface {
	Missing(name string) string
}
