package python

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"
)

const (
	// maxIdle bounds the processes that wait for a call.
	maxIdle = 8
	// longestHold is how long an unused process is kept for the sake of a running job's __context__.
	longestHold = time.Hour
)

// pool lends out processes, and starts one when none is free.
//
// A process is either lent to one call, or idle. An idle one may be held: it has a running job's __context__, and goes
// only to that job's next call. It ends when it has been idle for python_idle_timeout and is not held, when too many
// are idle, or when a call breaks it.
type pool struct {
	settings settings
	log      *slog.Logger
	shares   shares

	mu sync.Mutex
	// idle has the most recently used last.
	idle []*process
}

func newPool(settings settings, log *slog.Logger) *pool {
	return &pool{settings: settings, log: log, shares: shares{free: settings.MaxCalls, byName: map[string]*share{}}}
}

// admit waits for a place for a call, for as long as python_timeout.
func (p *pool) admit(ctx context.Context, label string) (own *share, release func(), err error) {
	if limit := p.settings.Timeout; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit,
			fmt.Errorf("it did not begin within %s, since other calls fill its share of python_max_calls", limit))
		defer cancel()
	}
	return p.shares.take(ctx, label)
}

// borrow returns an idle process, or starts one while it holds the one place in starting.
func (p *pool) borrow(ctx context.Context, code *library, borrower *job, starting chan struct{}) (*process, error) {
	if found := p.takeLive(code, borrower); found != nil {
		return found, nil
	}
	select {
	case starting <- struct{}{}:
		defer func() { <-starting }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if found := p.takeLive(code, borrower); found != nil {
		return found, nil
	}
	started, err := startProcess(ctx, p.settings, p.log)
	if err == nil {
		started.library = code
	}
	return started, err
}

func (p *pool) takeLive(code *library, borrower *job) *process {
	for {
		if found := p.takeIdle(code, borrower); found == nil || found.alive() {
			return found
		}
	}
}

// takeIdle prefers the process that has the job's __context__, and leaves alone those that have another running job's.
func (p *pool) takeIdle(code *library, borrower *job) *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	best := -1
	for i, each := range p.idle {
		if each.library != code {
			continue
		}
		if each.holder == borrower {
			best = i
			break
		}
		if !each.isHeld() && !each.hasThreads {
			best = i
		}
	}
	if best < 0 {
		return nil
	}
	return p.remove(best)
}

func (p *process) isHeld() bool {
	return p.holder != nil && !p.holder.ended()
}

func (p *pool) remove(index int) *process {
	removed := p.idle[index]
	removed.expiry.Stop()
	p.idle = slices.Delete(p.idle, index, index+1)
	return removed
}

func (p *pool) giveBack(used *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == maxIdle {
		p.remove(max(0, slices.IndexFunc(p.idle, func(each *process) bool { return !each.isHeld() }))).retire()
	}
	since := time.Now()
	used.expiry = time.AfterFunc(p.settings.IdleTimeout, func() { p.expire(used, since) })
	p.idle = append(p.idle, used)
}

func (p *pool) expire(unused *process, since time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch index := slices.Index(p.idle, unused); {
	case index < 0:
	case unused.isHeld() && time.Since(since) < longestHold:
		unused.expiry.Reset(max(p.settings.IdleTimeout, time.Second))
	default:
		p.remove(index).retire()
	}
}

func (p *pool) retireAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		p.remove(0).retire()
	}
}
