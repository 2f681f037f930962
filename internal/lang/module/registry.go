package module

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/saltnames"
)

// Resolver finds functions by name. A Registry holds the built-in ones; users' own are layered over it.
type Resolver interface {
	// Resolve returns a *NotAvailableError if there is no such function.
	Resolve(call *Call, name string) (*Function, error)
	// Names lists every function, aliases included, sorted.
	Names(call *Call) ([]string, error)
}

// NotAvailableError reports a function that does not exist here.
type NotAvailableError struct {
	Name string
	// Detail follows the message: saltnames.Hint's words, or why a module did not load.
	Detail string
	// Forbidden says that the settings hide the function, so that no other of its name may stand in.
	Forbidden bool
}

// Error begins with Salt's sentence, which clients look for up to its full stop.
func (e *NotAvailableError) Error() string {
	detail := strings.Replace(strings.TrimLeft(e.Detail, ";: "), "did you mean", "Or did you mean", 1)
	return strings.TrimSpace(fmt.Sprintf("'%s' is not available. %s", e.Name, detail))
}

// Registry is a fixed set of functions.
type Registry struct {
	kind   saltnames.Kind
	byName map[string]*Function
}

// NewRegistry gathers execution functions. Two with one name are a programming error.
func NewRegistry(groups ...[]*Function) *Registry {
	return NewRegistryOf(saltnames.Function, groups...)
}

// NewRegistryOf is NewRegistry for any kind, such as runners.
func NewRegistryOf(kind saltnames.Kind, groups ...[]*Function) *Registry {
	registry := &Registry{kind: kind, byName: map[string]*Function{}}
	for _, function := range slices.Concat(groups...) {
		for _, name := range append([]string{function.Name}, function.Aliases...) {
			if registry.byName[name] != nil {
				panic("module: " + name + " is declared twice")
			}
			registry.byName[name] = function
		}
	}
	return registry
}

// Kind says what the functions are.
func (r *Registry) Kind() saltnames.Kind { return r.kind }

// Lookup returns the function of that name, or nil.
func (r *Registry) Lookup(name string) *Function {
	return r.byName[name]
}

// All returns each function once, sorted by name.
func (r *Registry) All() []*Function {
	var functions []*Function
	for _, name := range r.sortedNames() {
		if function := r.byName[name]; function.Name == name {
			functions = append(functions, function)
		}
	}
	return functions
}

// Resolve implements Resolver.
func (r *Registry) Resolve(_ *Call, name string) (*Function, error) {
	if function := r.byName[name]; function != nil {
		return function, nil
	}
	return nil, &NotAvailableError{Name: name, Detail: saltnames.Hint(r.kind, name, r.sortedNames())}
}

// Names implements Resolver.
func (r *Registry) Names(*Call) ([]string, error) {
	return r.sortedNames(), nil
}

func (r *Registry) sortedNames() []string {
	return slices.Sorted(maps.Keys(r.byName))
}
