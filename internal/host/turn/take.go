package turn

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/sys/retry"
)

// pollInterval is how often a run looks whether one in another process has ended.
const pollInterval = 20 * time.Millisecond

// settlingPolls pass before a run asks whether it is nested. A command that put it in the background has ended by
// then, and the run can wait like any other.
const settlingPolls = 10

// Options say how patient a run is. The zero value waits without limit.
type Options struct {
	// Concurrent runs at once, beside any other run.
	Concurrent bool
	// RefuseAt, if positive, is the number of runs ahead at which this one is refused. Salt's queue=False is 1.
	RefuseAt int
}

// BusyError refuses a run, and names those in its way.
type BusyError struct {
	Holders []Holder
	// Nested is true if the run was started by the one that holds the turn, which would wait for it for ever.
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

// Take waits for the turn, in the place that ctx has or else in a new one. The run must use the returned context,
// and call release when it ends.
func Take(ctx context.Context, dataDir string, holder Holder, options Options) (_ context.Context, release func(), err error) {
	place, _ := ctx.Value(placeKey{}).(*Place)
	if place != nil && place.isReleased() {
		place = nil
	}
	nested := place != nil && place.taken.Swap(true)
	switch {
	case options.Concurrent:
		if place != nil && !nested {
			place.Release()
		}
		return ctx, func() {}, nil
	case nested:
		return nil, nil, &BusyError{Holders: []Holder{place.holder}, Nested: true}
	case place == nil:
		if place, err = Reserve(dataDir, holder); err != nil {
			return nil, nil, err
		}
		place.taken.Store(true)
	}
	if err := place.wait(ctx, options); err != nil {
		place.Release()
		return nil, nil, err
	}
	return place.notingCommands(WithPlace(ctx, place)), place.Release, nil
}

func (p *Place) wait(ctx context.Context, options Options) error {
	for {
		ahead, err := p.ahead()
		if err != nil || len(ahead) == 0 {
			return err
		}
		if options.RefuseAt > 0 && len(ahead) >= options.RefuseAt {
			return &BusyError{Holders: p.queue.holders(ahead)}
		}
		if err := p.outlast(ctx, ahead[0], ahead[len(ahead)-1]); err != nil {
			return err
		}
	}
}

// ahead lists the live places before this one, and clears away the dead. No number can be given out again while a
// later place exists, so what is removed is never a newcomer's.
func (p *Place) ahead() ([]int, error) {
	numbers, err := p.queue.numbers()
	if err != nil {
		return nil, fmt.Errorf("cannot read the queue of state runs: %w", err)
	}
	var live []int
	for _, number := range numbers {
		if number >= p.number {
			break
		}
		isLive, err := p.queue.isLive(number)
		if err != nil {
			return nil, fmt.Errorf("cannot read the queue of state runs: %w", err)
		}
		if isLive {
			live = append(live, number)
		} else {
			_ = os.Remove(p.queue.path(number))
		}
	}
	return live, nil
}

// outlast waits until the place just before this one is given up. First is the one that has the turn.
func (p *Place) outlast(ctx context.Context, first, previous int) error {
	if found, ours := local.Load(p.queue.path(previous)); ours {
		select {
		case <-found.(*Place).released:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	lineage := processGroupsAbove()
	for polls := 0; ; polls++ {
		if polls >= settlingPolls {
			if record, ok := p.queue.read(first); ok && record.runsAnyOf(lineage) {
				return &BusyError{Holders: []Holder{record.holder}, Nested: true}
			}
		}
		if live, err := p.queue.isLive(previous); err != nil || !live {
			return err
		}
		if err := retry.Pause(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// Running lists the runs that have the turn or wait for it, in order, apart from the one under ctx.
func Running(ctx context.Context, dataDir string) ([]Holder, error) {
	own, _ := ctx.Value(placeKey{}).(*Place)
	q := queueIn(dataDir)
	numbers, err := q.numbers()
	if err != nil {
		return nil, err
	}
	var others []int
	for _, number := range numbers {
		live, err := q.isLive(number)
		if err != nil {
			return nil, err
		}
		if live && (own == nil || own.isReleased() || own.number != number) {
			others = append(others, number)
		}
	}
	return q.holders(others), nil
}
