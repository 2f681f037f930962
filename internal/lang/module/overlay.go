package module

import "slices"

// Overlay is a Resolver with more functions, which hide its own of the same names.
type Overlay struct {
	Over  *Registry
	Under Resolver
}

// Resolve implements Resolver.
func (o Overlay) Resolve(call *Call, name string) (*Function, error) {
	if function := o.Over.Lookup(name); function != nil {
		return function, nil
	}
	return o.Under.Resolve(call, name)
}

// Names implements Resolver.
func (o Overlay) Names(call *Call) ([]string, error) {
	names, err := o.Under.Names(call)
	return slices.Compact(slices.Sorted(slices.Values(append(names, o.Over.sortedNames()...)))), err
}
