package module

import (
	"errors"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

// Execute runs a job's function and judges the outcome as a Salt minion does. An error becomes the returned text.
// The result is for the job history, so its errors and reports are masked.
func Execute(call *Call) wire.Result {
	result, err := Attempt(call)
	if err != nil {
		result = failure(err)
		result.Return.V = call.Host.Secrets.Value(result.Return.V)
	}
	return MaskReports(call.Host.Secrets, result)
}

// Salt's retcode for a function that does not exist.
const retcodeNotAvailable = 254

func failure(err error) wire.Result {
	// Only the job's own function counts as missing, not one that it went on to call.
	if missing, ok := errors.AsType[*NotAvailableError](err); ok && missing.Error() == err.Error() {
		return wire.Result{Return: value.Box{V: err.Error()}, Retcode: retcodeNotAvailable}
	}
	return wire.ErrorResult(err)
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
