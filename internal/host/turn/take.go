package turn

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/sys/retry"
)

// pollInterval is how often a run looks whether one in another process has ended.
const pollInterval = 20 * time.Millisecond

// pollsBeforeNested pass before a run asks whether it is nested. A command that put it in the background has ended by
// then, and the run can wait like any other.
const pollsBeforeNested = 10

// Options say how long a queue a run will join. The zero value waits without limit.
type Options struct {
	// Concurrent runs at once, beside any other run.
	Concurrent bool
	// RefuseAt, if positive, is the number of runs ahead at which this one is refused. Salt's queue=False is 1.
	RefuseAt int
}

// BusyError refuses a run, and names those in its way.
type BusyError struct {
	Holders []Holder
	// Nested is true if the run is a command of the one that holds the turn, which would wait for it for ever.
	Nested bool
}

// Lines has one line for each run in the way.
func (e *BusyError) Lines() []string {
	lines := make([]string, len(e.Holders))
	for i, holder := range e.Holders {
		lines[i] = holder.String()
		if e.Nested {
			lines[i] += ". This state run was started from inside that one, and so cannot wait for it; " +
				"pass concurrent=True to run it there"
		}
	}
	return lines
}

func (e *BusyError) Error() string { return strings.Join(e.Lines(), "\n") }

type placeKey struct{}

// WithPlace hands a reserved place to the job that runs under ctx.
func WithPlace(ctx context.Context, place *Place) context.Context {
	return context.WithValue(ctx, placeKey{}, place)
}

// placeOf returns the place that ctx has, or nil if it has none or has given it up.
func placeOf(ctx context.Context) *Place {
	if place, ok := ctx.Value(placeKey{}).(*Place); ok && place != nil && !place.released.Load() {
		return place
	}
	return nil
}

// Take waits for the turn, in the place that ctx has or else in a new one. The run must use the returned context,
// and call release when it ends. A run inside that one takes no turn of its own.
func Take(
	ctx context.Context, dataDir string, holder Holder, options Options,
) (_ context.Context, release func(), err error) {
	place := placeOf(ctx)
	if options.Concurrent {
		place.Release()
		return ctx, func() {}, nil
	}
	if place == nil {
		if place, err = Reserve(dataDir, holder, options.RefuseAt); err != nil {
			return nil, nil, err
		}
	}
	if err := place.Wait(ctx); err != nil {
		place.Release()
		return nil, nil, err
	}
	return place.notingCommands(WithPlace(ctx, place)), place.Release, nil
}

// Wait returns once the place has the turn.
func (p *Place) Wait(ctx context.Context) error {
	select {
	case <-p.first:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	p.queue.mu.Lock()
	err := p.enterFolder()
	p.queue.mu.Unlock()
	for err == nil && !p.HasTurn() {
		err = p.moveUp(ctx)
	}
	return err
}

// moveUp takes the turn if no file of a live run is ahead, and otherwise waits for the nearest to go.
func (p *Place) moveUp(ctx context.Context) error {
	shared := p.queue.folder
	ahead, dead, err := shared.survey(p.number)
	if err != nil {
		return err
	}
	// No number can be given out again while a later file exists, so what is removed is never a newcomer's.
	for _, number := range dead {
		_ = os.Remove(shared.path(number))
	}
	if len(ahead) == 0 {
		p.hasTurn.Store(true)
		return nil
	}
	lineage := processGroupsAbove()
	for polls := 0; ; polls++ {
		if polls >= pollsBeforeNested {
			if record, ok := shared.read(ahead[0]); ok && record.runsAnyOf(lineage) {
				return &BusyError{Holders: []Holder{record.holder}, Nested: true}
			}
		}
		if live, err := shared.isLive(ahead[len(ahead)-1]); err != nil || !live {
			return err
		}
		if err := retry.Pause(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// Running lists the runs that have the turn or wait for it, in order, apart from the one under ctx. Of another
// process's runs it sees only the first.
func Running(ctx context.Context, dataDir string) ([]Holder, error) {
	q := queueIn(dataDir)
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.holders(placeOf(ctx), 0)
}
