package python

import (
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// RunEngine implements engine.Custom. The engine has a process of its own and no time limit. When the call's context
// ends, it gets SIGTERM and a second to act on that; whatever way it ends, the commands that it started end with it.
func (b *Bridge) RunEngine(call *module.Call, moduleName string, config *value.Dict) error {
	found, err := b.defineUnless(apartFromJobs(call), kindEngines, moduleName+".start", false)
	if err != nil {
		return err
	}
	worker, err := startProcess(call.Context, b.settings, call.Host.Log)
	if err != nil {
		return err
	}
	group := -worker.command.Process.Pid
	defer func() { _ = syscall.Kill(group, syscall.SIGKILL) }()
	ctx, kill := context.WithCancel(context.WithoutCancel(call.Context))
	defer kill()
	defer context.AfterFunc(call.Context, func() {
		_ = syscall.Kill(group, syscall.SIGTERM)
		select {
		case <-worker.exited:
		case <-ctx.Done():
		case <-time.After(grace):
		}
		kill()
	})()
	x := b.newExchange(call.WithContext(ctx), kindEngines, found.name)
	x.limit, x.lasting = limit{}, true
	worker.library = x.library
	_, err = x.runOn(worker, b.jobOf(call), found.request("function", "args", value.Tuple{}, "kwargs", config))
	return err
}

// answerAfresh answers a lasting exchange's question in a call of its own. A call keeps the grains, the pillar and the
// files that it first saw, which for an engine would be those of months ago.
func (x *exchange) answerAfresh(question *value.Dict) *value.Dict {
	ctx, end := context.WithCancel(x.call.Context)
	defer end()
	fresh := *x
	fresh.call, fresh.lasting = module.NewCall(ctx, x.call.Host, x.call.Job), false
	fresh.library = x.bridge.libraryOf(fresh.call)
	answer := fresh.answer(question)
	x.outside = outsideText{spans: fresh.outside.spans}
	return answer
}

// Return implements returner.Custom. The file is imported anew, as it is in effect in Salt's process for each job:
// returners keep their connection in a global, which would send this result where the last job's settings said.
func (b *Bridge) Return(call *module.Call, returner string, ret any) error {
	_, err := b.callReturner(call, returner+".returner", "args", value.Tuple{ret}, "afresh", true)
	return err
}

// CallReturner calls a function such as mysql.event_return.
func (b *Bridge) CallReturner(call *module.Call, name string, args ...any) (any, error) {
	return b.callReturner(call, name, "args", value.Tuple(args))
}

// callReturner takes a call that logs a critical error for failed, whatever it returns: that is all that Salt's
// returners for databases do when theirs is away.
func (b *Bridge) callReturner(call *module.Call, name string, fields ...any) (any, error) {
	call = apartFromJobs(call)
	found, err := b.defineUnless(call, kindReturners, name, false)
	if err != nil {
		return nil, err
	}
	x := b.newExchange(call, kindReturners, name).withLoadTimeout()
	returned, err := x.run(found.request("function", fields...))
	if err == nil && x.critical != "" {
		err = errors.New(x.critical)
	}
	return returned, err
}

// apartFromJobs has a call count as nested, so that it neither takes nor waits for a place of python_max_calls.
func apartFromJobs(call *module.Call) *module.Call {
	return call.WithContext(context.WithValue(call.Context, depthKey{}, 0))
}
