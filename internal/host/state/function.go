// Package state declares state functions and runs compiled states.
//
// A state function never changes the host by itself. It looks, and returns a Plan; the engine calls the plan's
// Apply, unless this is a dry run. So no state function knows about test mode, and none can forget it.
package state

import (
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

// Plan is what a state function would do. Planning must tolerate what an earlier state has yet to create: a missing
// user or folder is for Apply to refuse.
type Plan struct {
	// Comment says that all is well if Apply is nil, and else what would be done.
	Comment string
	// Changes are what a dry run predicts.
	Changes *value.Dict
	// Apply makes the change, and is nil if none is needed. With an error the state fails, and what the outcome
	// holds of changes is still reported.
	Apply func() (Outcome, error)
	// Slight says that the change is reported, but that no requisite reacts to it.
	Slight bool
	// Blind says that Apply may find nothing to do, as when it asks upstream for anything newer. That is not drift.
	Blind bool
	// Result, if set, is the state's result as it stands, and the rest is unused. It is for the few states whose
	// dry run is their own affair, such as users' Python ones; they ask Step.DryRun, or read test in the opts.
	Result *Result
}

// Outcome is what an Apply did.
type Outcome struct {
	Comment string
	Changes *value.Dict
	// Extra has further keys for the result, or another name.
	Extra *value.Dict
}

// Planner inspects the host for one state. An error fails the state, in a dry run too, and becomes its comment.
type Planner func(step *Step, kwargs *value.Dict) (Plan, error)

// Function is a state function, such as file.managed.
type Function struct {
	decl.Doc
	// Aliases are other full names that it goes by.
	Aliases []string
	// Signature is nil for users' own functions.
	Signature func() *decl.Signature
	Plan      Planner
	// Watch is Salt's mod_watch, or nil. It plans the reaction to a watched state's change.
	Watch Planner
	// Beacon is nil for a function that takes no beacon argument.
	Beacon BeaconMaker
}

// Declare makes a state function whose parameters are the fields of A; package decl has the tags. The engine takes
// out requisites and global arguments first, except those that A declares.
func Declare[A any](doc decl.Doc, plan func(step *Step, args A) (Plan, error)) *Function {
	return &Function{Doc: doc, Signature: decl.For[A], Plan: bound(plan)}
}

// DeclareWatching is Declare for a function that reacts to watch and listen.
func DeclareWatching[A any](doc decl.Doc, plan, watch func(step *Step, args A) (Plan, error)) *Function {
	function := Declare(doc, plan)
	function.Watch = bound(watch)
	return function
}

// Alias gives the function further full names.
func (f *Function) Alias(names ...string) *Function {
	f.Aliases = append(f.Aliases, names...)
	return f
}

func bound[A any](plan func(*Step, A) (Plan, error)) Planner {
	return func(step *Step, kwargs *value.Dict) (Plan, error) {
		args, warnings, err := decl.Bind[A](nil, kwargs)
		if err != nil {
			return Plan{}, err
		}
		step.warnings = append(step.warnings, warnings...)
		return plan(step, args)
	}
}
