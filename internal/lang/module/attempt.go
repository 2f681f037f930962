package module

import (
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

// Attempt is Execute for a caller that shows a function's error apart from its results.
func Attempt(call *Call) (wire.Result, error) {
	call.Host.Secrets.Add(secret.InArguments(call.Job.Args, call.Job.Kwargs, call.Host.Opts)...)
	function, err := call.Host.Functions.Resolve(call, call.Job.Function)
	if err != nil {
		return wire.Result{}, err
	}
	surveys := call.collectSurveys()
	returned, err := call.Run(function, call.Job.Args, call.Job.Kwargs)
	if err != nil {
		return wire.Result{Surveys: surveys()}, err
	}
	retcode := call.Retcode()
	if retcode == 0 && reportsFailure(returned) {
		retcode = 1
	}
	return wire.Result{
		Return: value.Box{V: returned}, Retcode: retcode, Success: retcode == 0, Outputter: function.Outputter,
		Surveys: surveys(),
	}, nil
}
