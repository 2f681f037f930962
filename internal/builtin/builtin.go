// Package builtin assembles the functions and states that ship with brine. Each sub-package covers one subject, and
// holds both its execution functions and its states.
package builtin

import (
	"sync"

	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/state"
)

// group is the functions and states of related subjects.
type group struct {
	functions [][]*module.Function
	states    [][]*state.Function
}

var all = sync.OnceValue(func() group {
	var merged group
	for _, part := range []group{dataGroup(), engineGroup(), filesGroup(), fleetGroup(), systemGroup(), servicesGroup()} {
		merged.functions = append(merged.functions, part.functions...)
		merged.states = append(merged.states, part.states...)
	}
	return merged
})

// Functions returns every built-in execution function.
func Functions() *module.Registry {
	return module.NewRegistry(all().functions...)
}

// States returns every built-in state function, by subject.
func States() [][]*state.Function {
	return all().states
}
