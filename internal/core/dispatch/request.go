package dispatch

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// DefaultTTL is how long an agent has to claim a task, unless the request says.
const DefaultTTL = 30 * time.Second

// Request asks for a job. Its arguments are final: nothing in them is parsed again.
type Request struct {
	// Kind is one of wire's kinds of task; "" means wire.KindModule. Only that kind has a target.
	Kind     string
	Function string
	Args     []any
	Kwargs   *value.Dict

	// Several stands in place of Function, Args and Kwargs, for a job that runs several functions in turn.
	Several []wire.Call

	// OnServer runs an execution function on the server's own host, with no target.
	OnServer bool
	// BuiltInAgent names another server than this one for work that runs on a server.
	BuiltInAgent string

	Target                any
	TargetType, Delimiter string
	// Matches, if set, is the target already resolved.
	Matches *roster.Matches
	// Subset picks this many of the matched agents at random, preferring those that are online.
	Subset int
	// Batch is a number or a percentage of agents at once, and BatchWait the pause before a place is used again.
	Batch     string
	BatchWait time.Duration
	// FailHard starts no more of a batch after a failure.
	FailHard bool
	TTL      time.Duration
	// StartEvent has each agent announce that it has taken the job.
	StartEvent bool
	// Quiet leaves the job without live output.
	Quiet bool

	Caller Caller
	// Eauth is the backend that admitted the caller, if they logged in.
	Eauth    string
	Metadata any
	// Returners get each result, on the host that has it.
	Returners wire.Returners
	// CheckArguments refuses a call that does not fit a built-in function, for callers that wait for no result.
	CheckArguments bool
	// Cause is the event that the job reacts to, if any.
	Cause *store.Event
	// ParentJID is the job that asks for this one. With Step, it is an orchestration and this is that step's job.
	ParentJID, Step string
}

// Caller is whoever asks for a job.
type Caller interface {
	// Name goes into the job history.
	Name() string
	// Authorise returns an error that wraps ErrForbidden if the call is not allowed.
	Authorise(call Resolved) error
	// MayRunCommands tells whether the caller could run any command where a call of this kind runs.
	MayRunCommands(kind string, agents []target.Subject) bool
}

// Resolved is a call as it would run.
type Resolved struct {
	Kind, Function string
	Args           []any
	Kwargs         *value.Dict
	// Signature is nil unless the function is built in.
	Signature *decl.Signature
	Agents    []target.Subject
}

// Trusted is a caller that may do anything, such as the reactor, or root on the server's host.
type Trusted string

// Name implements Caller.
func (t Trusted) Name() string { return string(t) }

// Authorise implements Caller.
func (Trusted) Authorise(Resolved) error { return nil }

// MayRunCommands implements Caller.
func (Trusted) MayRunCommands(string, []target.Subject) bool { return true }

// ErrForbidden means that the caller may not make the call.
var ErrForbidden = errors.New("not allowed")

// InvalidError reports a request that is wrong in itself.
type InvalidError struct {
	// Field is the part of the request at fault, by salt-api's name for it.
	Field string
	Cause error
}

func (e *InvalidError) Error() string { return e.Cause.Error() }

func (e *InvalidError) Unwrap() error { return e.Cause }

func invalid(field, format string, details ...any) error {
	return &InvalidError{Field: field, Cause: fmt.Errorf(format, details...)}
}

// NoMatchError reports a target that names no accepted agent. No job is made.
type NoMatchError struct {
	Target any
	// Missing holds the listed ids that name no accepted agent.
	Missing []string
}

func (e *NoMatchError) Error() string {
	if len(e.Missing) > 0 {
		return "no accepted agent is named " + strings.Join(e.Missing, ", ")
	}
	return fmt.Sprintf("the target '%s' matches no agent", value.Str(e.Target))
}
