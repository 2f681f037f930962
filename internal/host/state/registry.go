package state

import (
	"fmt"
	"maps"
	"slices"

	"github.com/brine-sh/brine/internal/data/saltnames"
	"github.com/brine-sh/brine/internal/host/restrict"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Resolver finds state functions by name.
type Resolver interface {
	// Resolve returns a *module.NotAvailableError if there is no such function.
	Resolve(call *module.Call, name string) (*Function, error)
	// Names lists every function, aliases included, sorted.
	Names(call *module.Call) ([]string, error)
}

// Extender is a host's module.CustomCode that has states.
type Extender interface {
	// ExtendStates layers the users' states over the built-in ones.
	ExtendStates(builtin Resolver) Resolver
}

// ResolverFor returns the state functions of a call's host, less those that its settings forbid.
func ResolverFor(call *module.Call, builtin Resolver) Resolver {
	var all Resolver = restricted{builtin, restrict.BuiltInState}
	if extender, ok := call.Host.Custom.(Extender); ok {
		all = extender.ExtendStates(all)
	}
	return restricted{all, restrict.State}
}

// restricted hides the functions for which check returns an error.
type restricted struct {
	under Resolver
	check func(call *module.Call, name string) error
}

func (r restricted) Resolve(call *module.Call, name string) (*Function, error) {
	function, err := r.under.Resolve(call, name)
	if refusal := r.check(call, name); err == nil && refusal != nil {
		return nil, refusal
	}
	return function, err
}

func (r restricted) Names(call *module.Call) ([]string, error) {
	names, err := r.under.Names(call)
	return slices.DeleteFunc(names, func(name string) bool { return r.check(call, name) != nil }), err
}

// Registry is a fixed set of state functions.
type Registry struct {
	byName map[string]*Function
}

// NewRegistry gathers functions. Two with one name are a programming error.
func NewRegistry(groups ...[]*Function) *Registry {
	registry := &Registry{byName: map[string]*Function{}}
	for _, function := range slices.Concat(groups...) {
		for _, name := range append([]string{function.Name}, function.Aliases...) {
			if registry.byName[name] != nil {
				panic(fmt.Sprintf("state: %s is declared twice", name))
			}
			registry.byName[name] = function
		}
	}
	return registry
}

// Resolve implements Resolver.
func (r *Registry) Resolve(_ *module.Call, name string) (*Function, error) {
	if function := r.byName[name]; function != nil {
		return function, nil
	}
	hint := saltnames.Hint(saltnames.State, name, slices.Sorted(maps.Keys(r.byName)))
	return nil, &module.NotAvailableError{Name: name, Detail: hint}
}

// Names implements Resolver.
func (r *Registry) Names(*module.Call) ([]string, error) {
	return slices.Sorted(maps.Keys(r.byName)), nil
}
