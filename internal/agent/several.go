package agent

import (
	"context"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

// partsOf returns a task for each function of a job of several, or else nil. The agent's own jobs have one function:
// only the server's have had each one authorised.
func partsOf(task wire.Task) (parts []wire.Task) {
	if task.ID == 0 {
		return nil
	}
	for _, call := range wire.Split(task.Function, task.Args) {
		task.Function, task.Args, task.Kwargs = call.Function, call.Args, call.Kwargs
		parts = append(parts, task)
	}
	return parts
}

// execute runs a job's functions in order, each as if it were the whole job. One that fails does not stop the next.
func (a *agent) execute(ctx context.Context, task wire.Task) wire.Result {
	parts := partsOf(task)
	if parts == nil {
		return a.executeOne(ctx, task)
	}
	// An earlier function may show what a later one is given.
	a.host.Secrets.Add(secret.InArguments(task.Args.Items, nil, a.host.Opts)...)
	results := make([]wire.Result, len(parts))
	for i, part := range parts {
		if cause := context.Cause(ctx); cause != nil {
			results[i] = wire.ErrorResult(cause)
		} else {
			results[i] = a.executeOne(ctx, part)
		}
	}
	whole := combine(parts, results, a.settings.OrderedReturns)
	whole.Secrets = a.host.Secrets.Fingerprints(task.Args, whole.Return.V)
	return whole
}

// combine gives the returns by name, or in a list. A name that comes twice shows its last return, unless an earlier
// one failed.
func combine(parts []wire.Task, results []wire.Result, asList bool) wire.Result {
	whole := wire.Result{Success: true}
	returns, places := value.NewDict(), map[any]int{}
	for i, result := range results {
		if result.Retcode != 0 && (whole.Retcode == 0 || result.Retcode > whole.Retcode) {
			whole.Retcode = result.Retcode
		}
		whole.Success = whole.Success && result.Success
		whole.Surveys = append(whole.Surveys, result.Surveys...)
		var key any = parts[i].Function
		if asList {
			key = i
		}
		if _, seen := places[key]; !seen {
			places[key], whole.Retcodes = len(whole.Retcodes), append(whole.Retcodes, 0)
		}
		if retcode := &whole.Retcodes[places[key]]; *retcode == 0 {
			*retcode = result.Retcode
			returns.Set(key, result.Return.V)
		}
	}
	whole.Return.V = returns
	if asList {
		whole.Return.V = value.NewList(returns.Values()...)
	}
	return whole
}
