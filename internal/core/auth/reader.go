package auth

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/auth/acl"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// A reader forgets its verdicts when it has this many, so that a stream can last.
const verdictsKept = 10_000

// Reader judges what one user may read: the jobs that they started or could start now, with their steps, results and
// events. It serves one request or stream, and is not safe for concurrent use.
type Reader struct {
	service  *Service
	who      *Identity
	seesAll  bool
	verdicts map[string]bool
	// ownJID is the job whose returns are not masked.
	ownJID string
}

// Reader returns a reader for a user.
func (s *Service) Reader(who *Identity) *Reader {
	return &Reader{service: s, who: who, seesAll: who.SeesAll(), verdicts: map[string]bool{}}
}

// Job returns a job, store.ErrNotFound, or an error that wraps dispatch.ErrForbidden.
func (r *Reader) Job(ctx context.Context, jid string) (store.Job, error) {
	job, err := r.realJob(ctx, jid)
	return maskedOne(ctx, r, job, err, maskJob)
}

func (r *Reader) realJob(ctx context.Context, jid string) (store.Job, error) {
	job, err := r.service.store.Job(ctx, jid)
	if err != nil {
		return store.Job{}, err
	}
	visible, err := r.visibleJobs(ctx, []store.Job{job})
	if err != nil {
		return store.Job{}, err
	}
	if len(visible) == 0 {
		return store.Job{}, fmt.Errorf("%w: you did not start the job %s, and could not have", dispatch.ErrForbidden, jid)
	}
	return job, nil
}

// Jobs returns those of the jobs that the user may read.
func (r *Reader) Jobs(ctx context.Context, jobs []store.Job) ([]store.Job, error) {
	visible, err := r.visibleJobs(ctx, jobs)
	return masked(ctx, r, visible, err, maskJob)
}

func (r *Reader) visibleJobs(ctx context.Context, jobs []store.Job) ([]store.Job, error) {
	if r.seesAll || len(jobs) == 0 {
		return jobs, nil
	}
	jids := make([]string, len(jobs))
	for i, job := range jobs {
		jids[i] = job.JID
	}
	own, err := r.service.store.StartedBy(ctx, r.who.Eauth, r.who.User, jids)
	if err != nil {
		return nil, err
	}
	agents, err := r.agentsOf(ctx, jids)
	if err != nil {
		return nil, err
	}
	var visible []store.Job
	for _, job := range jobs {
		sees, err := r.judge(ctx, job, slices.Contains(own, job.JID), agents[job.JID])
		if err != nil {
			return nil, err
		}
		if r.remember(job.JID, sees); sees {
			visible = append(visible, job)
		}
	}
	return visible, nil
}

// callOf returns the call that a user would have to make to start a job.
func (r *Reader) callOf(job store.Job, agents []target.Subject) acl.Call {
	call := acl.Call{Kind: job.Kind, Function: job.Function, Args: value.Listify(job.Args), Kwargs: job.Kwargs}
	if job.Kind == wire.KindModule && job.TargetType == "" {
		// It ran on the server's own host, which no rule for agents covers.
		call.Kind, call.Function, call.Args = wire.KindRunner, "salt.cmd", append([]any{job.Function}, call.Args...)
	}
	function := r.service.dispatcher.BuiltIns[call.Kind].Lookup(call.Function)
	if function != nil && function.Signature != nil {
		call.Signature = function.Signature()
	}
	if call.Kind == wire.KindModule {
		call.Agents = agents
	}
	return call
}

// callsOf is callOf for each of a job's functions.
func (r *Reader) callsOf(job store.Job, agents []target.Subject) (calls []acl.Call) {
	several := wire.Split(job.Function, job.Args)
	if several == nil {
		return []acl.Call{r.callOf(job, agents)}
	}
	for _, each := range several {
		job.Function, job.Args, job.Kwargs = each.Function, each.Args, each.Kwargs
		calls = append(calls, r.callOf(job, agents))
	}
	return calls
}

func (r *Reader) judge(ctx context.Context, job store.Job, own bool, agents []target.Subject) (bool, error) {
	calls := r.callsOf(job, agents)
	if own || !slices.ContainsFunc(calls, func(call acl.Call) bool { return r.who.May(call) != nil }) {
		return r.seesWhatItRead(ctx, job, calls[0])
	}
	if job.Step != "" {
		return r.seesJID(ctx, job.ParentJID)
	}
	return false, nil
}

func (r *Reader) agentsOf(ctx context.Context, jids []string) (map[string][]target.Subject, error) {
	tasks, err := r.service.store.TaskStatuses(ctx, jids...)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(tasks))
	for i, task := range tasks {
		ids[i] = task.Agent
	}
	subjects, err := r.subjects(ctx, ids...)
	byJob := map[string][]target.Subject{}
	for i, subject := range subjects {
		byJob[tasks[i].JID] = append(byJob[tasks[i].JID], subject)
	}
	return byJob, err
}

// subjects gives an agent that has been deleted unknown grains, so that only rules by id cover it.
func (r *Reader) subjects(ctx context.Context, ids ...string) ([]target.Subject, error) {
	agents, err := r.service.roster.Lookup(ctx, ids...)
	subjects := make([]target.Subject, len(agents))
	for i, agent := range agents {
		subjects[i].ID = ids[i]
		if agent != nil {
			subjects[i] = r.service.roster.Subject(ctx, agent)
		}
	}
	return subjects, err
}

// seesJIDs returns those of the jids whose jobs exist and may be read.
func (r *Reader) seesJIDs(ctx context.Context, jids []string) (map[string]bool, error) {
	jobs, err := r.service.store.JobsByJID(ctx, jids)
	if err != nil {
		return nil, err
	}
	jobs, err = r.visibleJobs(ctx, jobs)
	visible := map[string]bool{}
	for _, job := range jobs {
		visible[job.JID] = true
	}
	return visible, err
}

func (r *Reader) seesJID(ctx context.Context, jid string) (bool, error) {
	if sees, known := r.verdicts[jid]; known {
		return sees, nil
	}
	visible, err := r.seesJIDs(ctx, []string{jid})
	if err != nil {
		return false, err
	}
	r.remember(jid, visible[jid])
	return visible[jid], nil
}

func (r *Reader) remember(jid string, sees bool) {
	if len(r.verdicts) >= verdictsKept {
		clear(r.verdicts)
	}
	r.verdicts[jid] = sees
}

// SeesEvent tells whether the user may read an event: that of a job that they may read, one that they could have
// sent, or news that they could have asked for.
func (r *Reader) SeesEvent(ctx context.Context, event store.Event) (bool, error) {
	switch {
	case r.seesAll:
		return true, nil
	case event.Origin == store.OriginJob || event.Origin == store.OriginServer && event.CauseJID != "":
		return r.seesJID(ctx, event.CauseJID)
	case event.Tag == "salt/auth" || event.Tag == "salt/key" || strings.HasPrefix(event.Tag, "brine/join/"):
		return r.who.May(acl.Call{Kind: wire.KindWheel, Function: "key.list_all"}) == nil, nil
	case strings.HasPrefix(event.Tag, "salt/presence/"):
		return r.who.May(acl.Call{Kind: wire.KindRunner, Function: "manage.present"}) == nil, nil
	case event.Agent == "":
		return r.who.May(acl.Call{Kind: wire.KindRunner, Function: "event.send"}) == nil, nil
	}
	agents, err := r.subjects(ctx, event.Agent)
	if err != nil {
		return false, err
	}
	if event.Origin == store.OriginSystem {
		return r.who.rules.Reaches(agents[0]), nil
	}
	return r.who.May(acl.Call{Kind: wire.KindModule, Function: "event.send", Agents: agents}) == nil, nil
}
