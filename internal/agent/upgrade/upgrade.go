// Package upgrade moves a running agent to the server's build, or leaves it on its own.
//
// One job, agent.upgrade, passes through three processes:
//
//  1. The old agent puts the new binary beside its own, waits for its other jobs to end, and stops.
//  2. The new binary runs on trial, as a child of the old. It must connect, be granted the job again, and have the
//     server take a result. It begins no other job.
//  3. If it passed, the old process installs it. Then it becomes, by exec, whichever build is installed, and that one
//     ends the job with the outcome.
//
// So the installed file changes only after the trial, the process keeps its pid, and no supervisor has a part in it.
package upgrade

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/brine-sh/brine/internal/agent/worker"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/sys/version"
	"github.com/brine-sh/brine/internal/wire"
)

// noteVariable carries a note to the next process.
const noteVariable = "BRINE_UPGRADE"

// note is what one build tells another, as JSON, so fields are only ever added.
type note struct {
	JID     string `json:"jid"`
	Session string `json:"session,omitempty"`
	// Old is the version that the job began on.
	Old string `json:"old"`
	// Failure is why the agent has gone back to it.
	Failure string `json:"failure,omitempty"`
}

// Source is the server.
type Source interface {
	BinaryChecksum(ctx context.Context) (string, error)
	DownloadBinary(ctx context.Context, save func(io.Reader) error) error
}

// Agent is the running agent's parts.
type Agent struct {
	ID     string
	Server Source
	Worker *worker.Worker
	// Stop has the agent end in order, after which Process.Finish must be called.
	Stop func()
}

// Process is the part that this process has in upgrades.
type Process struct {
	// environment is as it was at the start, before any job changed it.
	environment []string
	received    note
	onTrial     bool

	// busy is held from the start of a download until the upgrade is given up, or for ever.
	busy sync.Mutex
	// finish is what remains to be done once the agent has stopped.
	finish chan func(ctx context.Context) error
}

// Begin takes over from the process before, if there was one. It must come before any command is run.
func Begin(onTrial bool) *Process {
	p := &Process{onTrial: onTrial, finish: make(chan func(context.Context) error, 1)}
	if json.Unmarshal([]byte(os.Getenv(noteVariable)), &p.received) == nil {
		reapInherited()
	}
	_ = os.Unsetenv(noteVariable) // It cannot fail.
	p.environment = os.Environ()
	return p
}

// Carried returns what the worker takes over. A nil Process has nothing.
func (p *Process) Carried() worker.Carried {
	if p == nil {
		return worker.Carried{}
	}
	return worker.Carried{JID: p.received.JID, Session: p.received.Session, Alone: p.onTrial}
}

// Finish does what an upgrade stopped the agent for, if one did. It may replace the process, and then never returns.
func (p *Process) Finish(ctx context.Context) error {
	select {
	case finish := <-p.finish:
		return finish(ctx)
	default:
		return nil
	}
}

// Upgrade is this process's part of the job agent.upgrade.
func (p *Process) Upgrade(ctx context.Context, a Agent, order control.UpgradeOrder) (*value.Dict, error) {
	switch {
	case order.JID != p.received.JID:
		return p.prepare(ctx, a, order)
	case p.onTrial:
		verdict := a.Worker.Complete(ctx, wire.Task{
			JID: wire.NewJID(), Kind: wire.KindModule, Function: "agent.version", Args: value.NewList(),
			Kwargs: value.NewDict(), Target: value.Box{V: a.ID}, TargetType: "glob",
		})
		if verdict == nil {
			verdict = ErrPassed
		}
		return p.stopFor(a, func(context.Context) error { return verdict })
	case p.received.Failure != "":
		return nil, fmt.Errorf("the agent has gone back to %s: %s", version.String(), p.received.Failure)
	}
	return value.DictOf("status", control.Upgraded, "version", version.String(), "old", p.received.Old), nil
}

// stopFor ends this process's part. The worker sends no result for it.
func (p *Process) stopFor(a Agent, finish func(context.Context) error) (*value.Dict, error) {
	p.finish <- finish
	a.Stop()
	return nil, nil
}

func (p *Process) prepare(ctx context.Context, a Agent, order control.UpgradeOrder) (*value.Dict, error) {
	wanted, err := a.Server.BinaryChecksum(ctx)
	if err != nil {
		return nil, err
	}
	own, err := checksumOf(runningBinary)
	if err != nil || own == wanted {
		return value.DictOf("status", control.Current, "version", version.String()), err
	}
	next, err := newCandidate(ctx, a.ID, wanted)
	if err != nil || order.Test {
		return value.DictOf("status", control.Outdated, "version", version.String()), err
	}
	if !p.busy.TryLock() {
		return nil, errors.New("another upgrade is under way")
	}
	if err = next.fetch(ctx, a.Server); err == nil {
		waiting, cancel := context.WithTimeoutCause(ctx, order.Wait, fmt.Errorf("waited %s", order.Wait))
		defer cancel()
		err = a.Worker.Yield(waiting, order.JID)
	}
	if err != nil {
		next.discard()
		p.busy.Unlock()
		return nil, fmt.Errorf("the agent stays on %s: %w", version.String(), err)
	}
	return p.stopFor(a, func(ctx context.Context) error { return p.replace(ctx, next, order) })
}
