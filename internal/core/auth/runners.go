package auth

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/brine-sh/brine/internal/core/auth/acl"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// Runners run with the server's rights, so those that read or change history are held to the caller's from outside.

// listsJobs tells whether a call's result lists jobs. The stored result holds everyone's.
func listsJobs(kind, function string) bool {
	return kind == wire.KindRunner &&
		slices.Contains([]string{
			"jobs.active", "jobs.last_run", "jobs.list_jobs", "jobs.list_jobs_filter", "state.get_pauses",
		}, function)
}

func readsEvents(call acl.Call) bool {
	return call.Kind == wire.KindRunner &&
		slices.Contains([]string{"state.event", "reactor.replay", "notify.log"}, call.Function)
}

// jobNamedBy returns the job that a built-in runner is to read or change: its argument `jid`.
func jobNamedBy(call acl.Call) (jid string, names bool) {
	if call.Kind != wire.KindRunner || call.Signature == nil || !call.Signature.Has("jid") {
		return "", false
	}
	named, _, err := call.Signature.Named(call.Args, call.Kwargs)
	if err != nil || named.Get("jid") == nil {
		return "", false
	}
	return value.Str(named.Get("jid")), true
}

// MayAdmit refuses a join token to a user who could not accept the keys that it would admit.
func (r *Reader) MayAdmit(id string) error {
	accept := acl.Call{Kind: wire.KindWheel, Function: "key.accept", Kwargs: value.DictOf("match", id)}
	accept.Signature = r.service.dispatcher.BuiltIns[accept.Kind].Lookup(accept.Function).Signature()
	if r.who.rules.AllowsFreely(accept.Kind, accept.Function, nil) || !glob.IsPattern(id) && r.who.May(accept) == nil {
		return nil
	}
	return fmt.Errorf("%w: a join token for '%.100s' needs the right to accept such keys: the wheel function key.accept",
		dispatch.ErrForbidden, id)
}

// checkRunner refuses a runner that would admit hosts, or reach history, beyond the user's own rights.
func (r *Reader) checkRunner(ctx context.Context, call acl.Call) error {
	if call.Kind == wire.KindRunner && call.Function == "join.token" {
		// Arguments that do not bind make no token.
		named, _, _ := call.Signature.Named(call.Args, call.Kwargs)
		return r.MayAdmit(value.Str(named.Get("id")))
	}
	if r.seesAll {
		return nil
	}
	if readsDrift(call.Kind, call.Function) {
		return r.checkDrift(ctx, call)
	}
	if readsEvents(call) {
		return fmt.Errorf("%w: %s can show any event, so it needs the rules .* and @runner; GET /events shows yours",
			dispatch.ErrForbidden, call.Function)
	}
	jid, names := jobNamedBy(call)
	if !names {
		return nil
	}
	job, err := r.realJob(ctx, jid)
	// Let through, it could name a job that begins a moment later.
	if errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("%w: you have no job %.40s", dispatch.ErrForbidden, jid)
	}
	if err != nil || call.Function != "jobs.retry" {
		return err
	}
	return r.checkRetry(ctx, job)
}

// checkRetry refuses a job that the user could not start now. That they may read it is not enough: their rules may
// have changed, it may be a step of their run, and an id that named no agent then may name one now.
func (r *Reader) checkRetry(ctx context.Context, job store.Job) error {
	agents, err := r.agentsOf(ctx, []string{job.JID})
	if err != nil {
		return err
	}
	missing, err := r.subjects(ctx, job.Missing...)
	if err != nil {
		return err
	}
	for _, call := range r.callsOf(job, append(agents[job.JID], missing...)) {
		if err := r.checkRepeat(ctx, job, call); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) checkRepeat(ctx context.Context, job store.Job, call acl.Call) error {
	if err := r.who.May(call); err != nil {
		return err
	}
	// A retry keeps the job's marks, and its author may have had more rights when it began.
	if job.User == r.who.Name() && dispatch.Resolved(call).HasUnmarkedPillar() &&
		!r.who.mayRunCommands(call.Kind, call.Agents) {
		return fmt.Errorf("%w: this job's pillar has rights that you lack; start it anew", dispatch.ErrForbidden)
	}
	return r.checkRunner(ctx, call)
}

// seesWhatItRead keeps a job that read history from showing the user more of it than they may read.
func (r *Reader) seesWhatItRead(ctx context.Context, job store.Job, call acl.Call) (bool, error) {
	if listsJobs(call.Kind, call.Function) || readsEvents(call) || readsDrift(call.Kind, call.Function) {
		return false, nil
	}
	if jid, names := jobNamedBy(call); names {
		// Following only earlier jobs is sure to end.
		if jid >= job.JID {
			return false, nil
		}
		return r.seesJID(ctx, jid)
	}
	return true, nil
}

// visiblePart leaves out, of a result that lists jobs, those that the user may not read.
func (r *Reader) visiblePart(ctx context.Context, job store.Job, result any) (any, error) {
	if !r.seesAll && readsDrift(job.Kind, job.Function) {
		return r.visibleDrift(ctx, job, result)
	}
	if r.seesAll || !listsJobs(job.Kind, job.Function) {
		return result, nil
	}
	switch listing := result.(type) {
	case *value.List:
		return r.filterList(ctx, listing)
	case *value.Dict:
		if listing.Has("outputter") {
			data, err := r.visiblePart(ctx, job, listing.Get("data"))
			return value.DictOf("outputter", listing.Get("outputter"), "data", data), err
		}
		return r.filterDict(ctx, listing)
	}
	return result, nil
}

func (r *Reader) filterDict(ctx context.Context, byJID *value.Dict) (*value.Dict, error) {
	visible, err := r.seesJIDs(ctx, value.Strings(value.Tuple(byJID.Keys())))
	kept := value.NewDict()
	for jid, job := range byJID.All() {
		if visible[value.Str(jid)] {
			kept.Set(jid, job)
		}
	}
	return kept, err
}

func (r *Reader) filterList(ctx context.Context, jobs *value.List) (*value.List, error) {
	jids := make([]string, jobs.Len())
	for i, job := range jobs.Items {
		fields, _ := job.(*value.Dict)
		jids[i] = fields.GetString("JID")
	}
	visible, err := r.seesJIDs(ctx, jids)
	kept := value.NewList()
	for i, job := range jobs.Items {
		if visible[jids[i]] {
			kept.Append(job)
		}
	}
	return kept, err
}
