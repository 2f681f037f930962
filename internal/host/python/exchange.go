package python

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/procgroup"
)

// deepestNesting bounds Python that calls brine that calls Python, since each level takes a process.
const deepestNesting = 12

// exchange is one request to a process, with the questions that Python asks before it replies.
type exchange struct {
	bridge *Bridge
	call   *module.Call
	// step is nil unless a state is running.
	step    *state.Step
	library *library
	// kind is the kind of code that runs, and label what errors call it.
	kind, label string
	limit       limit
	// globals are further names that the code sees.
	globals *value.Dict
	outside outsideText
	// lasting is set for an engine, and critical is the first message that the code has logged at that level.
	lasting  bool
	critical string
}

// limit is a time limit, with the setting that it comes from.
type limit struct {
	setting  string
	duration time.Duration
}

func (l limit) on(ctx context.Context) (context.Context, context.CancelFunc) {
	if l.duration <= 0 {
		return ctx, func() {}
	}
	cause := fmt.Errorf("it was stopped after %s, the limit that %s sets", l.duration, l.setting)
	return context.WithTimeoutCause(ctx, l.duration, cause)
}

func (b *Bridge) newExchange(call *module.Call, kind, label string) *exchange {
	x := &exchange{
		bridge: b, call: call, library: b.libraryOf(call), kind: kind, label: label,
		limit: limit{"python_timeout", b.settings.Timeout}, globals: value.NewDict(),
	}
	if call.Job.RunJID != "" {
		x.globals.Set("__orchestration_jid__", call.Job.RunJID)
	}
	return x
}

// withLoadTimeout gives the exchange the shorter time limit.
func (x *exchange) withLoadTimeout() *exchange {
	x.limit = limit{"python_load_timeout", x.bridge.settings.LoadTimeout}
	return x
}

// brokenError is a call that cost its process: it hung, crashed or was cancelled.
type brokenError struct {
	label string
	cause error
}

func (e *brokenError) Error() string { return e.label + ": " + e.cause.Error() }
func (e *brokenError) Unwrap() error { return e.cause }

type depthKey struct{}

// run sends a request to a process of the pool.
func (x *exchange) run(request *value.Dict) (any, error) {
	pool, job := x.bridge.pool, x.bridge.jobOf(x.call)
	starting := make(chan struct{}, 1)
	// A nested call never waits: its callers may hold every place.
	if x.call.Context.Value(depthKey{}) == nil {
		own, release, err := pool.admit(x.call.Context, x.label)
		if err != nil {
			return nil, &module.ExceptionError{Cause: fmt.Errorf("%s: %w", x.label, err)}
		}
		defer release()
		starting = own.starting
	}
	worker, err := pool.borrow(x.call.Context, x.library, job, starting)
	if err != nil {
		return nil, &module.ExceptionError{Cause: fmt.Errorf("%s: %w", x.label, err)}
	}
	result, err := x.runOn(worker, job, request)
	if _, broken := errors.AsType[*brokenError](err); !broken {
		pool.giveBack(worker)
	}
	return result, err
}

// runOn has killed the process if it returns a *brokenError.
func (x *exchange) runOn(worker *process, job *job, request *value.Dict) (any, error) {
	depth, _ := x.call.Context.Value(depthKey{}).(int)
	if depth >= deepestNesting {
		return nil, fmt.Errorf("%s: custom code and built-in functions call one another deeper than the limit of %d",
			x.label, deepestNesting)
	}
	ctx := context.WithValue(x.call.Context, depthKey{}, depth+1)
	ctx, cancel := x.limit.on(ctx)
	defer cancel()
	x.call = x.call.WithContext(ctx)
	defer procgroup.Started(ctx, worker.command.Process.Pid)()
	stopKilling := context.AfterFunc(ctx, worker.kill)
	reply, err := x.roundTrip(worker, x.withScope(job, request))
	if !stopKilling() {
		err = context.Cause(ctx)
	}
	if errors.Is(err, errUnsendable) {
		return nil, fmt.Errorf("%s: %w", x.label, err)
	} else if err != nil {
		worker.kill()
		return nil, &module.ExceptionError{Cause: &brokenError{x.label, err}}
	}
	worker.holder, worker.hasThreads = nil, reply.Get("has_threads") == true
	if worker.hasThreads || reply.Get("keeps_context") == true {
		worker.holder = job
	}
	return x.outcome(reply)
}

func (x *exchange) withScope(job *job, request *value.Dict) *value.Dict {
	scoped := value.DictOf(
		"job", job.id, "kind", x.kind, "opts", x.call.Opts(), "globals", x.globals,
		"utils_dirs", x.bridge.places.folders[kindUtils], "umask", hostfs.Umask(),
		"environ", shell.JobEnvironment(x.call).All(), "log_level", x.logLevel(), "cache_dir", x.call.Host.CacheDir,
	)
	scoped.Update(request)
	return scoped
}

// Python's levels of logging are 20 for info, and ten apart; slog's are 0 for info, and four apart.
const pythonInfo, pythonCritical, pythonStep, slogStep = 20, 50, 10, 4

func (x *exchange) logLevel() int {
	level := slog.LevelDebug
	for level < slog.LevelError && !x.call.Host.Log.Enabled(x.call.Context, level) {
		level += slogStep
	}
	return pythonInfo + int(level)/slogStep*pythonStep
}

func (x *exchange) roundTrip(worker *process, request *value.Dict) (*value.Dict, error) {
	worker.output.take()
	if err := x.send(worker, request); err != nil {
		return nil, err
	}
	for {
		message, err := worker.receive()
		switch {
		case err != nil:
			return nil, err
		case message.Has("log"):
			level, _ := message.Get("level").(int)
			if level >= pythonCritical && x.critical == "" {
				x.critical = message.GetString("log")
			}
			x.call.Host.Log.Log(x.call.Context, slog.Level((level-pythonInfo)/pythonStep*slogStep),
				message.GetString("log"), "logger", message.Get("logger"), "jid", x.call.Job.JID)
		case message.Has("ask"):
			err = x.send(worker, x.answer(x.outside.restore(message).(*value.Dict)))
			if errors.Is(err, errUnsendable) {
				err = worker.send(value.DictOf("error", err.Error()))
			}
			if err != nil {
				return nil, err
			}
		default:
			return message, nil
		}
	}
}

func (x *exchange) send(worker *process, message *value.Dict) error {
	err := worker.send(message)
	if err == nil {
		x.outside.remember(message)
	}
	return err
}

func (x *exchange) outcome(reply *value.Dict) (any, error) {
	takeEnvironment(x.call, reply)
	if retcode, set := reply.Get("retcode").(int); set {
		x.call.SetRetcode(retcode)
	}
	if !reply.Has("error") {
		return x.outside.restore(reply.Get("value")), nil
	}
	cause := errors.New(reply.GetString("error"))
	switch reply.GetString("fault") {
	case "arguments":
		return nil, &module.InvalidArgumentsError{Function: x.label, Cause: cause}
	case "reported":
		return nil, cause
	}
	return nil, &module.ExceptionError{Cause: fmt.Errorf("%s: %w", x.label, cause)}
}
