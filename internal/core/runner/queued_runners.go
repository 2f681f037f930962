package runner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

type runnerQueue struct {
	Queue   queueName    `arg:"queue" help:"The queue's name. The default is queue in the setting runner_queue, or else runners."`
	Backend queueBackend `arg:"backend" help:"sqlite or pgjsonb. Both mean the server's database."`
}

func (q runnerQueue) orDefault(call *module.Call) (queueArgs, error) {
	set, _, err := decl.Bind[runnerQueue](nil, call.Opts().GetDict("runner_queue"))
	if err != nil {
		return queueArgs{}, fmt.Errorf("the setting runner_queue: %w", err)
	}
	return queueArgs{cmp.Or(q.Queue, set.Queue, "runners"), backendOption{cmp.Or(q.Backend, set.Backend)}}, nil
}

type queuedCall struct {
	Function any         `arg:"fun,required" help:"The runner."`
	Args     any         `arg:"args" help:"Its arguments: a list, or text with commas between them."`
	Kwargs   *value.Dict `arg:"kwargs" help:"Its keyword arguments."`
}

func (s *Service) insertRunner(call *module.Call, args struct {
	queuedCall
	runnerQueue
}) (any, error) {
	queue, err := args.orDefault(call)
	if err != nil {
		return nil, err
	}
	// Marked text is not a plain string, so a sender's commas add no arguments.
	if text, plain := args.Args.(string); plain {
		args.Args = value.From(strings.Split(text, ","))
	}
	item := value.DictOf("fun", args.Function, "args", value.Listify(args.Args), "kwargs", args.Kwargs.Clone())
	if _, err := s.prepareQueued(call, item); err != nil {
		return nil, err
	}
	return s.insertItems(call, queue.Queue, []any{item})
}

func (s *Service) prepareQueued(call *module.Call, item any) (*dispatch.Prepared, error) {
	fields, _ := item.(*value.Dict)
	queued, _, err := decl.Bind[queuedCall](nil, fields)
	if err != nil {
		return nil, fmt.Errorf("the item %.200s is not a call of a runner: %w", value.Repr(item), err)
	}
	if slices.ContainsFunc(append(fields.Keys(), queued.Function), value.HasMarks) {
		return nil, fmt.Errorf("outside text cannot choose the runner, as it does in %.200s", value.Repr(item))
	}
	return s.Dispatcher.Prepare(call.Context, onBehalf(call, dispatch.Request{
		Kind: wire.KindRunner, Function: value.Str(queued.Function), Args: value.Listify(queued.Args),
		Kwargs: queued.Kwargs,
	}))
}

// processRunners leaves each call in the queue until its turn, so a crash loses none. Calls that are queued meanwhile
// wait for the next time.
func (s *Service) processRunners(call *module.Call, args struct {
	Quantity quantity `arg:"quantity" default:"1" help:"How many calls to run, or all."`
	runnerQueue
}) (any, error) {
	queue, err := args.orDefault(call)
	if err != nil {
		return nil, err
	}
	length, err := s.Store.QueueLength(call.Context, string(queue.Queue))
	var failures []error
	for left := min(length, int(args.Quantity)); left > 0 && err == nil; left-- {
		var failure error
		failure, err = s.runOldest(call, queue)
		failures = append(failures, failure)
	}
	return nil, errors.Join(append(failures, err)...)
}

// runOldest makes a job of a queue's oldest call in the commit that pops it, and waits for that job.
func (s *Service) runOldest(call *module.Call, queue queueArgs) (failure, err error) {
	var jobs []store.NewJob
	err = s.Store.Write(call.Context, func(tx *store.Tx) error {
		jobs, failure = nil, nil
		items, err := tx.PopQueue(call.Context, string(queue.Queue), 1)
		if len(items) == 0 {
			return err
		}
		queue.announce(call, tx, items)
		var prepared *dispatch.Prepared
		// An item that is no call is popped all the same, or it would hold up the rest for ever.
		if prepared, failure = s.prepareQueued(call, items[0]); failure == nil {
			jobs, err = s.Dispatcher.Insert(tx, prepared)
		}
		return err
	})
	if err != nil || len(jobs) == 0 {
		return failure, err
	}
	outcome, err := s.Dispatcher.Wait(call.Context, jobs[0].JID)
	if err == nil && outcome.Job.Status != store.JobSucceeded {
		failure = fmt.Errorf("%s did not succeed: see the job %s", jobs[0].Function, jobs[0].JID)
	}
	return failure, err
}
