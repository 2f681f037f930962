package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"sync/atomic"

	"github.com/brine-sh/brine/internal/builtin/states"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host"
	"github.com/brine-sh/brine/internal/host/turn"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// headStart is what a state run fetches while its claim is on its way. It fetches only if it is first in the queue of
// runs, so that no other can change what it has read.
type headStart struct {
	task   int64
	cancel func()
	files  tree.Source

	// place, which may be nil, is set once placed is closed.
	place  *turn.Place
	placed chan struct{}

	pillar  atomic.Pointer[fetchedPillar]
	fetched chan struct{}
}

type fetchedPillar struct {
	request []byte
	grains  *value.Dict
	pillar  *value.Dict
	err     error
}

type headStartKey struct{}

// foresee implements worker.Options.Foresee.
func (a *agent) foresee(task wire.Task) (forget func()) {
	if task.StateSettings == nil || a.settings.localFiles() || !states.ReadsAhead(task.Function) {
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	h := &headStart{task: task.ID, cancel: cancel, files: a.host.Files(), placed: make(chan struct{}), fetched: make(chan struct{})}
	a.foreseen.Store(h)
	go a.fetchAhead(ctx, h, task)
	return func() {
		if a.foreseen.CompareAndSwap(h, nil) {
			h.end()
		}
	}
}

func (a *agent) fetchAhead(ctx context.Context, h *headStart, task wire.Task) {
	defer close(h.fetched)
	h.place = a.reserveTurn(task)
	close(h.placed)
	if h.place == nil || !h.place.IsFirst() {
		return
	}
	early, _ := a.hostFor(ctx, task) // With the task's own settings it cannot fail.
	early.Pillar = pillarBy{a.host.Pillar, func(ctx context.Context, request wire.PillarRequest) (*value.Dict, error) {
		fetched := &fetchedPillar{grains: a.host.Grains.Current()}
		if fetched.request, fetched.err = json.Marshal(request); fetched.err == nil {
			fetched.pillar, fetched.err = a.host.Pillar.Compile(ctx, request)
			h.pillar.Store(fetched)
		}
		return fetched.pillar, fetched.err
	}}
	states.ReadAhead(module.NewCall(ctx, early, jobOf(task)).WithFiles(h.files))
}

// takeHeadStart returns nil if the task has none. Otherwise the caller must end it.
func (a *agent) takeHeadStart(task wire.Task) *headStart {
	if h := a.foreseen.Load(); h != nil && h.task == task.ID && a.foreseen.CompareAndSwap(h, nil) {
		<-h.placed
		return h
	}
	return nil
}

func (h *headStart) end() {
	h.cancel()
	if <-h.placed; h.place != nil {
		h.place.Release()
	}
}

// serve gives a job what was fetched. The pillar serves once, and only for the same request with the same grains.
func (h *headStart) serve(call *module.Call) *module.Call {
	source, served := call.Host.Pillar, *call.Host
	served.Pillar = pillarBy{source, func(ctx context.Context, request wire.PillarRequest) (*value.Dict, error) {
		select {
		case <-h.fetched:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		if fetched := h.pillar.Swap(nil); fetched != nil && fetched.grains == call.Host.Grains.Current() {
			if asked, _ := json.Marshal(request); bytes.Equal(asked, fetched.request) {
				return fetched.pillar, fetched.err
			}
		}
		return source.Compile(ctx, request)
	}}
	return call.WithHost(&served).WithFiles(h.files)
}

// pillarBy is a source that compiles in another way.
type pillarBy struct {
	module.PillarSource
	compile host.CompileFunc
}

func (p pillarBy) Compile(ctx context.Context, request wire.PillarRequest) (*value.Dict, error) {
	return p.compile(ctx, request)
}
