package gitfs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/sys/retry"
)

const (
	// retryAfter keeps a remote that is down from holding up every job.
	retryAfter = 15 * time.Second
	// followEvery is how soon a server fetches what another has published.
	followEvery = 5 * time.Second
	// The cache of pins starts again when it is this full.
	mostPins = 1000
)

// Revision holds the refs of each remote at one moment, by its mirror's name. It never changes.
type Revision = map[string]Refs

// Ledger is where servers agree on commits.
type Ledger interface {
	// PublishRefs records what fetch returns, unless a fetch that began later has been recorded.
	PublishRefs(ctx context.Context, remote string, fetch func() (Refs, error)) error
	// PublishedRefs returns the latest of each remote.
	PublishedRefs(ctx context.Context) (Revision, error)
	// PinRevision returns the job's revision. If it has none yet, it gets the one that latest returns.
	PinRevision(ctx context.Context, job string, latest func() (Revision, error)) (Revision, error)
}

// pins remembers jobs' revisions, since each file that an agent asks for comes with a new reader.
type pins struct {
	mutex sync.Mutex
	byJob map[string]Revision
}

func (p *pins) get(job string) Revision {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.byJob[job]
}

func (p *pins) put(job string, revision Revision) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.byJob == nil || len(p.byJob) >= mostPins {
		p.byJob = map[string]Revision{}
	}
	p.byJob[job] = revision
}

// RevisionOf returns the refs of all remotes as the context's reader sees them.
func (r *Remotes) RevisionOf(ctx context.Context) (Revision, error) {
	reader := tree.ReaderOf(ctx)
	chosen, known := reader.Versions.Load(r)
	if !known {
		revision, err := r.revisionFor(ctx, reader.Job)
		if err != nil {
			return nil, err
		}
		chosen, _ = reader.Versions.LoadOrStore(r, revision)
	}
	return chosen.(Revision), nil
}

func (r *Remotes) refsOf(ctx context.Context, m *mirror) (Refs, error) {
	revision, err := r.RevisionOf(ctx)
	if err != nil {
		return nil, err
	}
	refs, fetched := revision[m.name]
	if !fetched {
		_, cause := m.triedWithin(0)
		return nil, errors.Join(fmt.Errorf("there was no copy of the git remote %s when this job began", m.name), cause)
	}
	return refs, nil
}

func (r *Remotes) revisionFor(ctx context.Context, job string) (Revision, error) {
	if job == "" || r.ledger == nil {
		return r.latest(ctx)
	}
	if known := r.pins.get(job); known != nil {
		return known, nil
	}
	revision, err := r.ledger.PinRevision(ctx, job, func() (Revision, error) { return r.latest(ctx) })
	if err == nil {
		r.pins.put(job, revision)
	}
	return revision, err
}

// latest returns the newest refs that this machine can serve. It leaves out a remote of which it has no copy.
func (r *Remotes) latest(ctx context.Context) (revision Revision, err error) {
	var published Revision
	if r.ledger != nil {
		if published, err = r.ledger.PublishedRefs(ctx); err != nil {
			return nil, err
		}
	}
	revision = Revision{}
	for _, m := range r.mirrors {
		refs := published[m.name]
		if refs == nil || !m.holds(ctx, refs) {
			if refs, err = r.catchUp(ctx, m); err != nil {
				return nil, err
			}
		}
		if refs != nil {
			revision[m.name] = refs
		}
	}
	return revision, ctx.Err()
}

func (m *mirror) holds(ctx context.Context, refs Refs) bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(refs)), func(commit string) bool {
		return m.commitOf(ctx, commit) == ""
	})
}

// catchUp returns a remote's own refs, or else those of the last good copy, or else none.
func (r *Remotes) catchUp(ctx context.Context, m *mirror) (Refs, error) {
	failedJustNow, cause := m.triedWithin(retryAfter)
	fresh, _ := m.triedWithin(m.interval)
	if cause != nil && !failedJustNow || cause == nil && (r.ledger != nil || !fresh) {
		r.warn(ctx, r.update(ctx, m))
	}
	if !m.isFetched() {
		return nil, nil
	}
	return m.refs(ctx)
}

func (r *Remotes) update(ctx context.Context, m *mirror) error {
	if r.ledger == nil {
		_, err := m.fetch(ctx)
		return err
	}
	return r.ledger.PublishRefs(ctx, m.name, func() (Refs, error) { return m.fetch(ctx) })
}

func (r *Remotes) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		r.log.Warn("a git remote is not up to date; its last good copy, if there is one, is served", "cause", err)
	}
}

// Update fetches every remote now. Jobs that start after it see what it brought, on every server.
func (r *Remotes) Update(ctx context.Context) error {
	faults := make([]error, len(r.mirrors))
	var fetches sync.WaitGroup
	for i, m := range r.mirrors {
		fetches.Go(func() { faults[i] = r.update(ctx, m) })
	}
	fetches.Wait()
	return errors.Join(faults...)
}

// Run fetches each remote at its interval, and whatever other servers publish, until ctx ends. It needs a Ledger.
func (r *Remotes) Run(ctx context.Context) {
	if len(r.mirrors) == 0 {
		return
	}
	var loops sync.WaitGroup
	for _, m := range r.mirrors {
		loops.Go(func() { every(ctx, m.interval, func() { r.warn(ctx, r.update(ctx, m)) }) })
	}
	every(ctx, followEvery, func() { _, _ = r.latest(ctx) }) // It logs a failed fetch itself.
	loops.Wait()
}

func every(ctx context.Context, interval time.Duration, work func()) {
	for ctx.Err() == nil {
		work()
		_ = retry.Pause(ctx, interval) // The loop looks at ctx.
	}
}
