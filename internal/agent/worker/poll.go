package worker

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/sys/procgroup"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/internal/wire"
)

const (
	// requestLimit bounds a request that the server should answer at once.
	requestLimit = 30 * time.Second
	// startGap is the longest that a task holds up the next one, unless it ends or starts a process first.
	startGap        = 2 * time.Millisecond
	resumedPerClaim = 200
)

// poller is the state of the loop that fetches work.
//
// Each step makes the one request that is due. It says hello until the server has taken that. It then claims what an
// earlier process left waiting, and from there on polls and claims in turn. A step that fails is repeated, and after
// the server's own refusal the loop begins again with the hello.
type poller struct {
	*Worker
	greeted bool
	// unclaimed tasks are in the journal. Their claim is repeated until it is answered, since it may have been granted.
	unclaimed []wire.Task
	// resuming says that an earlier process left them waiting.
	resuming bool
	// emptyGrants keeps a server that offers what it will not grant from causing a busy loop.
	emptyGrants retry.Backoff
}

func (w *Worker) poll(ctx context.Context) {
	p := poller{Worker: w}
	var delay retry.Backoff
	var lastError string
	for ctx.Err() == nil {
		err := p.step(ctx)
		if err == nil {
			if lastError != "" {
				w.log.Info("the server answers again")
			}
			delay.Reset()
			lastError = ""
			continue
		}
		if ctx.Err() == nil && err.Error() != lastError {
			lastError = err.Error()
			w.log.Warn("cannot get work from the server; trying again", "error", err)
		}
		// The server may have forgotten the session, as when the key was deleted.
		p.greeted = p.greeted && !answered(err)
		delay.Wait(ctx)
	}
}

func (p *poller) step(ctx context.Context) error {
	if !p.greeted {
		return p.greet(ctx)
	}
	if len(p.unclaimed) == 0 && len(p.resumable) > 0 {
		// Claiming them again leaves out those that have since been cancelled, or given up as lost.
		count := min(len(p.resumable), resumedPerClaim)
		p.unclaimed, p.resumable, p.resuming = p.resumable[:count], p.resumable[count:], true
	}
	if len(p.unclaimed) == 0 {
		if err := p.fetch(ctx); err != nil || len(p.unclaimed) == 0 {
			return err
		}
	}
	return p.claim()
}

func (p *poller) greet(ctx context.Context) error {
	grains := p.options.Grains()
	// In this order, a task that ends meanwhile is named at least once.
	holding := append(p.taskIDs(func(*job) bool { return true }), p.outbox.taskIDs()...)
	for _, task := range p.resumable {
		holding = append(holding, task.ID)
	}
	slices.Sort(holding)
	err := p.options.Server.Hello(ctx, wire.Hello{
		Session:     p.session,
		Capability:  wire.Capability,
		Version:     p.options.Version,
		BootID:      cmp.Or(p.options.BootID, procgroup.BootID()),
		Grains:      grains,
		StartGrains: p.options.StartGrains,
		Holding:     slices.Compact(holding),
		Replaces:    p.replaced,
	})
	if err != nil {
		return err
	}
	p.greeted = true
	p.outbox.open(grains)
	if p.options.Greeted != nil {
		p.options.Greeted()
	}
	return nil
}

func (p *poller) fetch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, wire.PollWait+requestLimit)
	defer cancel()
	work, err := p.options.Server.Poll(ctx, wire.Poll{
		Session: p.session,
		Running: p.taskIDs(func(j *job) bool { return !j.cancelled }),
	})
	if err != nil {
		return err
	}
	p.cancel(work.Cancel)
	if len(work.Tasks) == 0 {
		return nil
	}
	for _, task := range work.Tasks {
		if !p.knows(task) {
			p.store(taskKey(task), entry{Kind: kindOffered})
		}
	}
	// The claim alone keeps a task from running twice. So it waits for no fsync, and goes ahead on a full disk, which
	// an operator clears with a job.
	if err := p.journal.SyncIfNeeded(); err != nil {
		p.log.Error("cannot write the journal; results are kept in memory until there is room", "error", err)
	}
	p.unclaimed = work.Tasks
	return nil
}

// claim goes on through a stop, so that what the server grants gets its chance to run.
func (p *poller) claim() error {
	ctx, cancel := context.WithTimeout(p.jobsContext, requestLimit)
	defer cancel()
	claim := wire.Claim{Session: p.session}
	for _, task := range p.unclaimed {
		claim.Tasks = append(claim.Tasks, task.ID)
	}
	grant, err := p.options.Server.Claim(ctx, claim)
	if err != nil && !refused(err) {
		return err
	}
	var previous *job
	for _, task := range p.unclaimed {
		switch {
		case p.knows(task):
			p.log.Warn("the server offered a task that has already run; it does not run again", "jid", task.JID)
		case err == nil && slices.Contains(grant.Tasks, task.ID):
			previous.awaitUnderWay()
			previous = p.start(task, nil, p.resuming)
		default:
			p.journal.Delete(taskKey(task))
		}
	}
	p.unclaimed, p.resuming = nil, false
	if previous != nil {
		p.emptyGrants.Reset()
	} else {
		p.emptyGrants.Wait(ctx)
	}
	return err
}

// knows tells whether the task is running, or its result waits to be sent.
func (w *Worker) knows(task wire.Task) bool {
	w.mu.Lock()
	running := w.jobs[taskKey(task)] != nil
	w.mu.Unlock()
	return running || w.outbox.holds(taskKey(task))
}
