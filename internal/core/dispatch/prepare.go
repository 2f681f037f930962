package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

const longestFunctionName = 255

// Prepared is a job that has been resolved and authorised, and has no jid yet.
type Prepared struct {
	store.NewJob
}

// Prepare does all that Start does but store the job, so that it can go into a caller's transaction, or be shown.
func (d *Dispatcher) Prepare(ctx context.Context, request Request) (_ *Prepared, err error) {
	request.Kind = cmp.Or(request.Kind, wire.KindModule)
	if err := d.check(request); err != nil {
		return nil, err
	}
	job := newJob(request)
	var agents []target.Subject
	if isOnServer(job.Job) || request.OnServer {
		job.Agents, job.Target, job.TargetType = []string{cmp.Or(request.BuiltInAgent, d.BuiltInAgent)}, "", ""
	} else if agents, err = d.resolve(ctx, request, &job); err != nil {
		return nil, err
	}
	calls := request.calls()
	for _, call := range calls {
		if err := d.admit(ctx, request, call, agents, job.Missing); err != nil {
			return nil, err
		}
	}
	// A returner's settings can name any file to write, or any host to send its password to.
	if request.Returners.RetKwargs.Len() > 0 && !request.Caller.MayRunCommands(request.Kind, agents) {
		return nil, fmt.Errorf("%w: ret_kwargs needs the right to run commands on those agents", ErrForbidden)
	}
	whole := request.joined(calls)
	job.Function, job.Args, job.Kwargs = whole.Function, whole.Args, whole.Kwargs.Clone()
	if len(job.Agents) == 0 {
		return nil, &NoMatchError{Target: request.Target, Missing: job.Missing}
	}
	if err := d.narrow(ctx, request, &job); err != nil {
		return nil, err
	}
	return &Prepared{job}, nil
}

// admit authorises and checks one function of a request, and marks its pillar in place.
func (d *Dispatcher) admit(
	ctx context.Context, request Request, call wire.Call, agents []target.Subject, missing []string,
) error {
	resolved := Resolved{
		Kind: request.Kind, Function: call.Function, Args: call.Args.Items, Kwargs: call.Kwargs, Agents: agents,
	}
	function := d.BuiltIns[request.Kind].Lookup(call.Function)
	if function != nil && function.Signature != nil {
		resolved.Signature = function.Signature()
	}
	if request.Kind == wire.KindModule && !request.OnServer {
		if err := d.blacklist.check(request.Caller.Name(), call.Function); err != nil {
			return err
		}
	}
	if err := request.Caller.Authorise(resolved); err != nil {
		return err
	}
	if request.CheckArguments && function != nil && function.Check != nil {
		err := function.Check(resolved.Args, resolved.Kwargs)
		if err != nil && (d.mayBeReplaced == nil || !d.mayBeReplaced(ctx, request.Kind, call.Function)) {
			return &InvalidError{Field: "arg", Cause: err}
		}
	}
	markPillar(request.Caller, resolved, missing)
	return nil
}

func (d *Dispatcher) check(request Request) error {
	switch {
	case d.BuiltIns[request.Kind] == nil:
		return invalid("client", "there is no kind of job named '%s'", request.Kind)
	case request.Kind == wire.KindModule && request.Target == nil && !request.OnServer:
		return invalid("tgt", "a target is required")
	case request.TTL < 0:
		return invalid("ttl", "ttl may not be negative")
	case request.BatchWait < 0:
		return invalid("batch_wait", "batch_wait may not be negative")
	case request.Subset < 0:
		return invalid("subset", "subset may not be negative")
	}
	if err := request.Returners.Check(); err != nil {
		return &InvalidError{Field: "ret", Cause: err}
	}
	if err := request.checkFunctions(); err != nil {
		return err
	}
	// Found now, it fails this request, and not the transaction that others share.
	whole := request.joined(request.calls())
	_, err := value.Encode(value.Tuple{
		whole.Args, whole.Kwargs, request.Target, request.Metadata, request.Returners.RetKwargs,
	})
	if err != nil {
		return &InvalidError{Field: "arg", Cause: err}
	}
	return nil
}

func newJob(request Request) store.NewJob {
	job := store.Job{
		Kind: request.Kind, Function: request.Function, Args: value.NewList(request.Args...),
		Kwargs: request.Kwargs.Clone(), Target: request.Target, TargetType: cmp.Or(request.TargetType, target.Glob),
		Metadata: request.Metadata, User: request.Caller.Name(), TTL: cmp.Or(request.TTL, DefaultTTL),
		BatchWait: request.BatchWait, FailHard: request.FailHard, Status: store.JobRunning,
		ParentJID: request.ParentJID, Step: request.Step, Chain: store.NewID(), Eauth: request.Eauth,
		Returners: request.Returners,
	}
	if cause := request.Cause; cause != nil {
		job.CauseEvent, job.Chain, job.Depth = cause.ID, cause.Chain, cause.Depth+1
	}
	return store.NewJob{Job: job, StartEvent: request.StartEvent && !isOnServer(job), Quiet: request.Quiet}
}

// resolve sets the job's agents, and returns them as rules see them, unless the caller is trusted.
func (d *Dispatcher) resolve(
	ctx context.Context, request Request, job *store.NewJob,
) (agents []target.Subject, _ error) {
	matches := request.Matches
	if matches == nil {
		found, err := d.roster.Resolve(ctx, roster.Query{
			Target: request.Target, Type: request.TargetType, Delimiter: request.Delimiter,
		})
		if _, malformed := errors.AsType[*target.Error](err); malformed {
			return nil, &InvalidError{Field: "tgt", Cause: err}
		} else if err != nil {
			return nil, err
		}
		matches = &found
	}
	job.Agents, job.Missing = matches.IDs(), matches.Missing
	if _, trusted := request.Caller.(Trusted); !trusted {
		for _, agent := range matches.Agents {
			agents = append(agents, d.roster.SubjectWith(ctx, agent, matches.Pillar))
		}
	}
	return agents, nil
}

// narrow applies subset and batch.
func (d *Dispatcher) narrow(ctx context.Context, request Request, job *store.NewJob) (err error) {
	if request.Subset > 0 && request.Subset < len(job.Agents) {
		presences, err := d.store.Presences(ctx, job.Agents...)
		if err != nil {
			return err
		}
		var online, offline []string
		for _, at := range rand.Perm(len(job.Agents)) {
			if agent := job.Agents[at]; presences[agent].Online {
				online = append(online, agent)
			} else {
				offline = append(offline, agent)
			}
		}
		job.Agents = append(online, offline...)[:request.Subset]
		slices.Sort(job.Agents)
	}
	if request.Batch != "" {
		job.Batch, err = BatchSize(request.Batch, len(job.Agents))
	}
	return err
}

// BatchSize reads a number, or a percentage of total. As in Salt, a percentage rounds down, but not below one.
func BatchSize(text string, total int) (int, error) {
	number, isShare := strings.CutSuffix(strings.TrimSpace(text), "%")
	size, err := strconv.ParseFloat(number, 64)
	if err != nil || math.IsNaN(size) || size <= 0 || !isShare && size != math.Trunc(size) {
		return 0, invalid("batch", "a batch must be a positive number or a percentage, not '%s'", text)
	}
	if isShare {
		size = size * float64(total) / 100
	}
	return max(int(min(size, float64(total))), 1), nil
}
