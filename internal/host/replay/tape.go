// Package replay renders proposed files without their effects. Today's files are rendered first, and their calls are
// recorded. The proposed ones may then call what is declared to have no effect, or repeat a recorded call, whose
// result they get. Anything else is refused, and noted as a doubt.
package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/brine-sh/brine/internal/lang/module"
)

// Tape holds the calls of one agent's rendering.
type Tape struct {
	place Place
	held  atomic.Bool

	mutex  sync.Mutex
	calls  map[string][]outcome
	doubts []string
}

type outcome struct {
	result any
	err    error
	read   *Watched
	// skipped says that it serves only until there is a later one.
	skipped bool
}

// NewTape returns an empty tape.
func NewTape(place Place) *Tape { return &Tape{place: place, calls: map[string][]outcome{}} }

// Recording returns the context and the host for today's files.
func (t *Tape) Recording(ctx context.Context, host module.Host) (context.Context, *module.Host) {
	return guard{Tape: t}.over(ctx, host)
}

// Replaying is Recording for the proposed files. Their pillar may be another, and they may stand for some folders.
func (t *Tape) Replaying(
	ctx context.Context, host module.Host, pillarDiffers bool, replaced ...string,
) (context.Context, *module.Host) {
	return guard{Tape: t, replaying: true, pillarDiffers: pillarDiffers, replaced: replaced}.over(ctx, host)
}

// Hold keeps today's files from acting too, while it is set. It is for those that a real run may not render.
func (t *Tape) Hold(held bool) { t.held.Store(held) }

// Skip says that the files which have been rendered so far will not be rendered again.
func (t *Tape) Skip() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for key, made := range t.calls {
		last := made[len(made)-1]
		last.skipped = true
		t.calls[key] = []outcome{last}
	}
}

// Doubt notes, and returns, why what is being rendered may be wrong or may fail.
func (t *Tape) Doubt(format string, details ...any) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	doubt := fmt.Sprintf(format, details...)
	if !slices.Contains(t.doubts, doubt) {
		t.doubts = append(t.doubts, doubt)
	}
	return errors.New(doubt)
}

// TakeDoubts returns, and forgets, those since it was last called.
func (t *Tape) TakeDoubts() (doubts []string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	doubts, t.doubts = t.doubts, nil
	return doubts
}

func (t *Tape) record(key string, made outcome) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if earlier := t.calls[key]; len(earlier) > 0 && earlier[0].skipped {
		delete(t.calls, key)
	}
	made.skipped = false
	t.calls[key] = append(t.calls[key], made)
}

// repeat records the latest outcome of a call once more.
func (t *Tape) repeat(key string) (outcome, bool) {
	t.mutex.Lock()
	made := t.calls[key]
	t.mutex.Unlock()
	if len(made) == 0 {
		return outcome{}, false
	}
	t.record(key, made[len(made)-1])
	return made[len(made)-1], true
}

// next gives the outcomes of equal calls in their order, and then the last one again.
func (t *Tape) next(key string) (outcome, bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	left := t.calls[key]
	if len(left) == 0 {
		return outcome{}, false
	} else if len(left) > 1 {
		t.calls[key] = left[1:]
	}
	return left[0], true
}
