// Package module declares and calls functions: Salt's execution modules, runners and wheel functions alike.
package module

import (
	"slices"
	"sync"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

// Function is something that a job, a template or a state can call by name.
type Function struct {
	decl.Doc
	// Aliases are other full names that it goes by.
	Aliases []string
	// Outputter is how a command line shows its result by default, such as "highstate".
	Outputter string
	// AppliesStates says that it needs the agent's turn for state runs.
	AppliesStates bool
	// Signature is nil for users' own functions, which check their arguments themselves.
	Signature func() *decl.Signature
	// Check fails if no host could bind the arguments, and runs nothing. It is nil where Signature is.
	Check func(args []any, kwargs *value.Dict) error
	Run   func(call *Call, args []any, kwargs *value.Dict) (any, error)
}

// Declare makes a function whose parameters are the fields of A; package decl has the tags. What run returns is
// converted by value.From, so it may be a Go slice or map.
func Declare[A any](doc decl.Doc, run func(call *Call, args A) (any, error)) *Function {
	f := &Function{Doc: doc, Signature: decl.For[A]}
	f.Check = func(args []any, kwargs *value.Dict) (err error) {
		for _, signature := range slices.Backward(f.Signature().Variants()) {
			if _, err = signature.Check(args, kwargs); err == nil {
				break
			}
		}
		return wrapArgumentError(doc.Name, err)
	}
	f.Run = func(call *Call, args []any, kwargs *value.Dict) (any, error) {
		bound, warnings, err := decl.BindBy[A](f.SignatureOn(call), args, kwargs)
		if err != nil {
			return nil, wrapArgumentError(doc.Name, err)
		}
		for _, warning := range warnings {
			call.Host.Log.Warn(warning, "function", doc.Name, "jid", call.Job.JID)
		}
		result, err := run(call, bound)
		return value.From(result), err
	}
	return f
}

// Order sets which arguments are positional, where Salt's order is not that of the fields. Each list has names with
// commas between them.
func (f *Function) Order(lists ...string) *Function {
	declared := f.Signature
	f.Signature = sync.OnceValue(func() *decl.Signature { return declared().InOrder(lists...) })
	return f
}

// OrderOnRedHat is Order for hosts of that os_family alone. It comes after any Order.
func (f *Function) OrderOnRedHat(lists ...string) *Function {
	declared := f.Signature
	f.Signature = sync.OnceValue(func() *decl.Signature {
		signature := *declared()
		signature.OnRedHat = declared().InOrder(lists...)
		return &signature
	})
	return f
}

// SignatureOn returns the signature that binds on the call's host, or nil for users' own functions.
func (f *Function) SignatureOn(call *Call) *decl.Signature {
	if f.Signature == nil {
		return nil
	}
	signature := f.Signature()
	if signature.OnRedHat != nil && call.Grains().GetString("os_family") == "RedHat" {
		return signature.OnRedHat
	}
	return signature
}

// NoArgs declares that a function takes no arguments.
type NoArgs struct{}

// Alias gives the function further full names.
func (f *Function) Alias(names ...string) *Function {
	f.Aliases = append(f.Aliases, names...)
	return f
}

// ShownAs sets the function's outputter.
func (f *Function) ShownAs(outputter string) *Function {
	f.Outputter = outputter
	return f
}

// InvalidArgumentsError reports a call that does not fit its function's signature.
type InvalidArgumentsError struct {
	Function string
	Cause    error
}

func (e *InvalidArgumentsError) Error() string {
	return "invalid arguments to " + e.Function + ": " + e.Cause.Error()
}

func (e *InvalidArgumentsError) Unwrap() error { return e.Cause }

func wrapArgumentError(function string, err error) error {
	if err == nil {
		return nil
	}
	return &InvalidArgumentsError{Function: function, Cause: err}
}
