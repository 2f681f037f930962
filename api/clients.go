package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

func (a *API) welcome(w http.ResponseWriter, r *http.Request) error {
	if a.wantsApp(r) {
		return a.serveApp(w, r)
	}
	return a.reply(w, r, http.StatusOK, value.DictOf("return", "Welcome", "clients", value.From(clients)))
}

func (a *API) runChunks(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	return a.runBody(w, r, func(*value.Dict) (*auth.Identity, error) { return who, nil })
}

func (a *API) runWithCredentials(w http.ResponseWriter, r *http.Request) error {
	return a.runBody(w, r, func(chunk *value.Dict) (*auth.Identity, error) { return a.auth.CallerOfChunk(r, chunk) })
}

func (a *API) runBody(
	w http.ResponseWriter, r *http.Request, identify func(*value.Dict) (*auth.Identity, error),
) error {
	chunks, err := a.readChunks(w, r, a.LargestBody)
	if err != nil {
		return err
	}
	results, err := a.runAll(r, chunks, identify)
	if err != nil {
		return err
	}
	return a.returning(w, r, results)
}

// chunkError is the failure of one of several chunks.
type chunkError struct {
	index, ran int
	cause      error
}

func (e *chunkError) around(cause string) string {
	return fmt.Sprintf("chunk %d: %s (chunks that ran before it: %d)", e.index+1, cause, e.ran)
}

func (e *chunkError) Error() string { return e.around(e.cause.Error()) }

func (e *chunkError) Unwrap() error { return e.cause }

// runAll reads every chunk before it runs the first, so that a malformed one runs nothing. Each is authorised when
// its turn comes, since an earlier one may change what its target names.
func (a *API) runAll(
	r *http.Request, chunks []*value.Dict, identify func(*value.Dict) (*auth.Identity, error),
) (_ *value.List, err error) {
	fault := chunkError{}
	defer func() {
		fault.cause = err
		if err != nil && len(chunks) > 1 {
			err = &fault
		}
	}()
	calls, callers := make([]call, len(chunks)), make([]*auth.Identity, len(chunks))
	for i, chunk := range chunks {
		fault.index = i
		if callers[i], err = identify(chunk); err != nil {
			return nil, err
		}
		if calls[i], err = a.readCall(r, chunk); err != nil {
			return nil, err
		}
	}
	results := value.NewList()
	for i, c := range calls {
		fault.index, fault.ran = i, i
		if i > 0 {
			if err := a.auth.Recheck(r.Context(), callers[i]); err != nil {
				return nil, err
			}
		}
		more, err := a.run(r.Context(), callers[i], c)
		if err != nil {
			return nil, err
		}
		results.Append(more...)
	}
	return results, nil
}

// run returns a call's items of the reply: one, or for a batch one for each agent.
func (a *API) run(ctx context.Context, who *auth.Identity, c call) ([]any, error) {
	job, err := a.auth.Start(ctx, who, c.request)
	if none, ok := errors.AsType[*dispatch.NoMatchError](err); ok {
		var outcome dispatch.Outcome
		if c.request.TargetType == target.List && !c.isAsync() {
			outcome.Job.Missing = none.Missing
		}
		return agentResults(c, outcome), nil
	} else if err != nil {
		return nil, err
	}
	switch {
	case c.isAsync():
		return []any{receipt(job)}, nil
	case job.Kind != wire.KindModule:
		result, err := a.awaitServerJob(ctx, who, c, job.Job)
		return []any{result}, err
	}
	outcome, err := a.dispatcher.Wait(ctx, job.JID)
	return agentResults(c, outcome), stillRunning(job.JID, err)
}

// stillRunning tells a client whose wait was cut short not to take the job for one that never began.
func stillRunning(jid string, err error) error {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return failure(http.StatusGatewayTimeout, "the job %s has not ended within the timeout, and goes on", jid)
	case errors.Is(err, context.Canceled):
		return failure(http.StatusGatewayTimeout, "the server is stopping; the job %s goes on", jid)
	}
	return err
}

func tagOf(job store.Job) string {
	if job.Kind == wire.KindRunner {
		return "salt/run/" + job.JID
	}
	return "salt/wheel/" + job.JID
}

func receipt(job store.NewJob) *value.Dict {
	if job.Kind != wire.KindModule {
		return value.DictOf("tag", tagOf(job.Job), "jid", job.JID)
	}
	started := value.DictOf("jid", job.JID, "minions", value.From(job.Agents))
	if len(job.Missing) > 0 {
		started.Set("missing", value.From(job.Missing))
	}
	return started
}

// agentResults gives False for an agent that did not return, as Salt does, and for an id that names none.
func agentResults(c call, outcome dispatch.Outcome) []any {
	if c.Client == clientLocalBatch {
		slices.SortStableFunc(outcome.Tasks, func(a, b store.Task) int { return a.EndedAt.Compare(*b.EndedAt) })
	}
	results := value.NewDict()
	for _, task := range outcome.Tasks {
		// As in Salt, a batch that stops leaves out the agents that it never reached.
		if c.Client != clientLocalBatch || !task.NotRun() {
			results.Set(task.Agent, agentResult(task, c.FullReturn))
		}
	}
	for _, id := range outcome.Job.Missing {
		results.Set(id, false)
	}
	if c.Client != clientLocalBatch {
		return []any{results}
	}
	var each []any
	for id, result := range results.All() {
		each = append(each, value.DictOf(id, result))
	}
	return each
}

func agentResult(task store.Task, full bool) any {
	switch {
	case task.Status != store.TaskReturned:
		return false
	case !full:
		return task.Return
	}
	result := value.DictOf("ret", task.Return, "retcode", dispatch.Retcode(task), "jid", task.JID)
	if task.Outputter != "" {
		result.Set("out", task.Outputter)
	}
	if task.Truncated {
		result.Set("truncated", true)
	}
	return result
}

// awaitServerJob gives a runner's bare result, unless full_return asks for the event that a wheel call always gets.
func (a *API) awaitServerJob(ctx context.Context, who *auth.Identity, c call, job store.Job) (any, error) {
	task, err := a.serverResult(ctx, who, c, job)
	if err != nil || job.Kind == wire.KindRunner && !c.FullReturn {
		return task.Return, err
	}
	tag := tagOf(job)
	data := value.DictOf("fun", job.Kind+"."+job.Function, "jid", job.JID, "user", job.User)
	if job.Kind == wire.KindRunner {
		tag += "/ret"
		data.Set("fun_args", dispatch.Arguments(job))
	} else {
		data.Set("tag", tag)
	}
	data.Update(value.DictOf("_stamp", task.EndedAt.UTC().Format(store.StampLayout), "return", task.Return,
		"success", task.Succeeded()))
	return value.DictOf("tag", tag, "data", data), nil
}

// serverResult waits for the one task of a runner or a wheel function, and returns what the caller may see of it.
func (a *API) serverResult(ctx context.Context, who *auth.Identity, c call, job store.Job) (store.Task, error) {
	waiting, cancel := context.WithTimeout(ctx, cmp.Or(c.Timeout, a.RunnerWait))
	defer cancel()
	outcome, err := a.dispatcher.Wait(waiting, job.JID)
	if err != nil {
		return store.Task{}, stillRunning(job.JID, err)
	}
	task := outcome.Tasks[0]
	if task.Status != store.TaskReturned {
		return task, failure(http.StatusGatewayTimeout, "the job %s has no result: %s", job.JID, dispatch.WhyNoReturn(task))
	}
	reader := a.auth.Reader(who)
	reader.Started(job.JID)
	task.Return, err = reader.Result(ctx, job, task.Return)
	return task, err
}
