package module

import (
	"errors"
	"syscall"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/sys/panics"
	"github.com/brine-sh/brine/internal/wire"
)

// Execute runs a job's function and judges the outcome as a Salt minion does. An error becomes the returned text.
// The result is for the job history, so its errors and reports are masked, and its other secrets are listed.
func Execute(call *Call) wire.Result {
	result, err := Attempt(call)
	if err != nil {
		surveys := result.Surveys
		result = failure(call, err)
		result.Surveys = surveys
		result.Return.V = call.Host.Secrets.Value(result.Return.V)
	}
	result = MaskReports(call.Host.Secrets, result)
	result.Secrets = call.Host.Secrets.Fingerprints(value.Tuple(call.Job.Args), call.Job.Kwargs, result.Return.V)
	return result
}

// Salt's retcode for a function that does not exist.
const retcodeNotAvailable = 254

// ExceptionError is a failure that the function did not foresee, which in Salt is an uncaught exception.
type ExceptionError struct{ Cause error }

func (e *ExceptionError) Error() string { return e.Cause.Error() }

func (e *ExceptionError) Unwrap() error { return e.Cause }

// failure begins an error with the words that Salt has for its kind. A synchronous reply has no retcode, so clients
// such as Jenkins' plugin tell failure by them.
func failure(call *Call, err error) wire.Result {
	result := wire.ErrorResult(err)
	// Only the job's own function counts as missing or miscalled, not one that it went on to call.
	if missing, ok := errors.AsType[*NotAvailableError](err); ok && missing.Error() == err.Error() {
		result.Return.V, result.Retcode = err.Error(), retcodeNotAvailable
	} else if miscalled, ok := errors.AsType[*InvalidArgumentsError](err); ok && miscalled.Error() == err.Error() {
		result.Return.V = "Passed " + err.Error()
	} else if isException(err) && call.Host.Opts.GetString("__role") == "master" {
		result.Return.V = "Exception occurred in runner " + call.Job.Function + ": " + err.Error()
	} else if isException(err) {
		result.Return.V = "The minion function caused an exception: " + err.Error()
	}
	return result
}

// isException counts the system's errors too, since Salt's functions mostly let an OSError pass.
func isException(err error) bool {
	_, marked := errors.AsType[*ExceptionError](err)
	_, fromSystem := errors.AsType[syscall.Errno](err)
	return marked || fromSystem || errors.Is(err, panics.ErrPanic)
}

func reportsFailure(returned any) bool {
	dict, _ := returned.(*value.Dict)
	for _, key := range []string{"result", "success"} {
		if verdict, ok := dict.Lookup(key); ok && !value.Truth(verdict) {
			return true
		}
	}
	return false
}
