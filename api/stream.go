package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/stream"
	"github.com/brine-sh/brine/store"
)

// Who is awaited is looked up this often, so a quick job costs no such query.
const waitingEvery = 900 * time.Millisecond

func (a *API) startAndFollow(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	asked, err := a.readNative(w, r)
	if err != nil {
		return err
	}
	job, err := a.startNative(r.Context(), who, asked)
	started := &stream.Job{
		JID: job.JID, Kind: asked.Kind, Function: asked.Function, Agents: shownNames(job.Agents), Unknown: job.Missing,
	}
	if none, ok := errors.AsType[*dispatch.NoMatchError](err); ok {
		started.Unknown = none.Missing
	} else if err != nil {
		return err
	}
	out := a.beginStream(w, stream.ContentType)
	if sendUpdates(out, stream.Update{Job: started}) == nil && job.JID != "" && !asked.Async {
		reader := a.auth.Reader(who)
		reader.Started(job.JID)
		a.followJob(r, who, reader, out, job.Job)
	}
	return nil
}

func (a *API) readNative(w http.ResponseWriter, r *http.Request) (asked stream.Request, err error) {
	body, err := readBody(w, r, a.LargestBody)
	if err != nil {
		return asked, err
	}
	err = json.Unmarshal(body, &asked)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return asked, badField(mismatch.Field, "'%s' cannot be a %s", mismatch.Field, mismatch.Value)
	} else if err != nil {
		return asked, badField("body", "the body cannot be read: %v", err)
	}
	asked.Kind = cmp.Or(asked.Kind, wire.KindModule)
	if !slices.Contains([]string{wire.KindModule, wire.KindRunner, wire.KindWheel}, asked.Kind) {
		return asked, badField("kind", "'kind' must be module, runner or wheel")
	}
	given := value.Tuple{value.From(asked.Args), value.From(asked.Kwargs), asked.Target.V}
	if err := a.checkShape(append(given, wire.Join(asked.Several).Args.Items...)); err != nil {
		return asked, err
	}
	return asked, a.checkClient(r, clientFor(asked))
}

// clientFor names the client that netapi_enable_clients must list for a request.
func clientFor(asked stream.Request) string {
	client := asked.Kind
	if client == wire.KindModule {
		client = clientLocal
	}
	switch {
	case asked.Async:
		return client + "_async"
	case client == clientLocal && asked.Batch != "":
		return clientLocalBatch
	case client == clientLocal && asked.Subset > 0:
		return clientLocalSubset
	}
	return client
}

func (a *API) startNative(ctx context.Context, who *auth.Identity, asked stream.Request) (store.NewJob, error) {
	request := dispatch.Request{
		Kind: asked.Kind, Function: asked.Function, Args: value.Listify(asked.Args), Kwargs: asked.Kwargs,
		Target: asked.Target.V, TargetType: asked.TargetType, Delimiter: asked.Delimiter, TTL: seconds(asked.TTL),
		Batch: asked.Batch, BatchWait: seconds(asked.BatchWait), FailHard: asked.FailHard, Subset: asked.Subset,
		StartEvent: asked.StartEvent, Returners: asked.Returners, Several: asked.Several,
	}
	if asked.Preview {
		return a.auth.Preview(ctx, who, request)
	}
	return a.auth.Start(ctx, who, request)
}

// seconds stops at a century, which stands for "for ever" and still fits a Duration.
func seconds(count float64) time.Duration {
	const century = 100 * 365 * 24 * 3600
	return time.Duration(max(min(count, century), -century) * float64(time.Second))
}

func (a *API) attach(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	reader := a.auth.Reader(who)
	job, err := jobAsAsked(r, reader)
	if errors.Is(err, store.ErrNotFound) {
		return failure(http.StatusNotFound, "there is no job with this jid")
	} else if err != nil {
		return err
	}
	tasks, err := a.store.TaskStatuses(r.Context(), job.JID)
	if err != nil {
		return err
	}
	found := &stream.Job{
		JID: job.JID, Kind: job.Kind, Function: job.Function, Agents: agentsOf(tasks), Unknown: job.Missing,
	}
	if out := a.beginStream(w, stream.ContentType); sendUpdates(out, stream.Update{Job: found}) == nil {
		a.followJob(r, who, reader, out, job)
	}
	return nil
}

// shownNames leaves out the part of a built-in agent's id that tells one server process from another.
func shownNames(agents []string) []string {
	names := make([]string, len(agents))
	for i, agent := range agents {
		names[i], _, _ = strings.Cut(agent, "/")
	}
	return names
}

func agentsOf(tasks []store.Task) []string {
	agents := make([]string, len(tasks))
	for i, task := range tasks {
		agents[i] = task.Agent
	}
	return agents
}

func sendUpdates(out *outlet, updates ...stream.Update) error {
	if len(updates) == 0 {
		return out.keepAlive("{}\n")
	}
	var lines []byte
	for _, update := range updates {
		line, err := json.Marshal(update)
		if err != nil {
			return err
		}
		lines = append(append(lines, line...), '\n')
	}
	return out.send(lines)
}

// follower turns one job's progress into updates.
type follower struct {
	*API
	who      *auth.Identity
	reader   *auth.Reader
	lookedAt time.Time
	waiting  stream.Waiting
}

func (a *API) followJob(r *http.Request, who *auth.Identity, reader *auth.Reader, out *outlet, job store.Job) {
	f := &follower{API: a, who: who, reader: reader, lookedAt: time.Now()}
	err := a.dispatcher.Follow(r.Context(), job.JID, func(progress dispatch.Progress) error {
		updates, err := f.updates(r.Context(), progress)
		if err != nil {
			return err
		}
		return sendUpdates(out, updates...)
	})
	// A reply that is merely cut off tells the client to attach again.
	if err == nil || errors.Is(err, errClientGone) {
		return
	}
	if told := a.explain(r, err); told.Status != http.StatusServiceUnavailable {
		_ = sendUpdates(out, stream.Update{Failure: &told}) // There is nobody left to tell.
	}
}

func (f *follower) updates(ctx context.Context, progress dispatch.Progress) (updates []stream.Update, err error) {
	steps, err := f.reader.MaskSteps(ctx, progress.Steps)
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		shown := &stream.Step{
			Index: step.Step, ID: step.ID, Function: step.Function, Status: step.Status, Changed: step.Changed,
			Comment: step.Comment, JIDs: step.JIDs, Kept: step.Kept,
		}
		if step.EndedAt != nil {
			shown.Seconds = step.EndedAt.Sub(step.StartedAt).Seconds()
		}
		if step.Status != store.StepPending {
			updates = append(updates, stream.Update{Step: shown})
		}
	}
	for _, task := range progress.Ended {
		result := &stream.Result{Agent: task.Agent, Status: task.Status}
		if task.Status == store.TaskReturned {
			result.Retcode, result.Success, result.Outputter, result.Truncated = task.Retcode, task.Success,
				task.Outputter, task.Truncated
			if result.Return.V, err = f.reader.Result(ctx, progress.Job, task.Return); err != nil {
				return nil, err
			}
		}
		updates = append(updates, stream.Update{Result: result})
	}
	if time.Since(f.lookedAt) > waitingEvery {
		f.lookedAt = time.Now()
		if err := f.auth.Recheck(ctx, f.who); err != nil {
			return nil, err
		}
		waiting, err := f.awaited(ctx, progress)
		if err != nil {
			return nil, err
		}
		if len(progress.Open) > 0 && !reflect.DeepEqual(waiting, f.waiting) {
			f.waiting, updates = waiting, append(updates, stream.Update{Waiting: &waiting})
		}
	}
	if progress.Job.Ended() {
		end := &stream.End{Status: progress.Job.Status, CancelledBy: progress.Job.CancelledBy}
		updates = append(updates, stream.Update{End: end})
	}
	return updates, nil
}

func (f *follower) awaited(ctx context.Context, progress dispatch.Progress) (waiting stream.Waiting, err error) {
	if len(progress.Open) == 0 || progress.Job.Kind != wire.KindModule {
		return waiting, nil
	}
	presences, err := f.store.Presences(ctx, agentsOf(progress.Open)...)
	for _, task := range progress.Open {
		switch {
		case !presences[task.Agent].Online:
			waiting.Offline = append(waiting.Offline, task.Agent)
		case task.Status == store.TaskRunning:
			waiting.Busy = append(waiting.Busy, task.Agent)
		default:
			waiting.Queued = append(waiting.Queued, task.Agent)
		}
	}
	return waiting, err
}
