// Package module declares and calls functions: Salt's execution modules, runners and wheel functions alike.
package module

import (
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
	// Check binds the arguments and runs nothing. It is nil where Signature is.
	Check func(args []any, kwargs *value.Dict) error
	Run   func(call *Call, args []any, kwargs *value.Dict) (any, error)
}

// Declare makes a function whose parameters are the fields of A; package decl has the tags. What run returns is
// converted by value.From, so it may be a Go slice or map.
func Declare[A any](doc decl.Doc, run func(call *Call, args A) (any, error)) *Function {
	return &Function{
		Doc:       doc,
		Signature: decl.For[A],
		Check: func(args []any, kwargs *value.Dict) error {
			_, _, err := decl.Bind[A](args, kwargs)
			return wrapArgumentError(doc.Name, err)
		},
		Run: func(call *Call, args []any, kwargs *value.Dict) (any, error) {
			bound, warnings, err := decl.Bind[A](args, kwargs)
			if err != nil {
				return nil, wrapArgumentError(doc.Name, err)
			}
			for _, warning := range warnings {
				call.Host.Log.Warn(warning, "function", doc.Name, "jid", call.Job.JID)
			}
			result, err := run(call, bound)
			return value.From(result), err
		},
	}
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
