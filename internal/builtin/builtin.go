// Package builtin assembles the functions and states that ship with brine. Each sub-package covers one subject, and
// holds both its execution functions and its states.
package builtin

//go:generate go test -run TestReferenceIsCurrent . -write-reference

import (
	"sync"

	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// group is the functions and states of related subjects.
type group struct {
	functions [][]*module.Function
	states    [][]*state.Function
}

// A plain variable, so that a group may pass Functions or States on to subjects that look others up later.
var assembled struct {
	once      sync.Once
	functions *module.Registry
	states    [][]*state.Function
}

func assemble() {
	var functions [][]*module.Function
	for _, part := range []group{dataGroup(), engineGroup(), filesGroup(), fleetGroup(), systemGroup(), servicesGroup()} {
		functions = append(functions, part.functions...)
		assembled.states = append(assembled.states, part.states...)
	}
	assembled.functions = module.NewRegistry(functions...)
}

// Functions returns every built-in execution function.
func Functions() *module.Registry {
	assembled.once.Do(assemble)
	return assembled.functions
}

// States returns every built-in state function, by subject.
func States() [][]*state.Function {
	assembled.once.Do(assemble)
	return assembled.states
}
