package jinja

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"sync/atomic"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
)

const (
	defaultSteps = 25_000_000
	defaultDepth = 250
	defaultBytes = 64 << 20
	// DefaultTime is how long a rendering may take, unless Limits says otherwise.
	DefaultTime = 60 * time.Second

	// A template builds more than it keeps, so the total is given more room than one value.
	totalFactor = 8
	// What an item of a list, and a span or a dict's entry, count as.
	itemBytes  = 16
	entryCost  = 48
	stepsBytes = 1024
)

// budget is what one rendering may still spend.
type budget struct {
	ctx          context.Context
	limits       Limits
	steps, built int
	stopped      atomic.Bool
	buffers      buffers
}

func (b *budget) start(ctx context.Context, limits Limits) (finish func()) {
	b.ctx = ctx
	b.limits = Limits{
		Steps: cmp.Or(limits.Steps, defaultSteps), Depth: cmp.Or(limits.Depth, defaultDepth),
		Bytes: cmp.Or(limits.Bytes, defaultBytes), Time: cmp.Or(limits.Time, DefaultTime),
	}
	b.stopped.Store(ctx.Err() != nil)
	stop := func() { b.stopped.Store(true) }
	timer, release := time.AfterFunc(b.limits.Time, stop), context.AfterFunc(ctx, stop)
	return func() {
		timer.Stop()
		release()
	}
}

func (b *budget) spend(steps int) {
	b.steps += steps
	if b.steps > b.limits.Steps || b.stopped.Load() {
		b.exhausted()
	}
}

func (b *budget) exhausted() {
	switch {
	case b.ctx.Err() != nil:
		fail("rendering was stopped: %w", context.Cause(b.ctx))
	case b.stopped.Load():
		fail("rendering took longer than the limit of %s", b.limits.Time)
	}
	fail("rendering took more than the limit of %d steps; does a loop never end?", b.limits.Steps)
}

// fits refuses a value of count parts of the given size before it is built.
func (b *budget) fits(count, size int) {
	if size > 0 && count > b.limits.Bytes/size {
		fail("a value or the output is larger than the limit of %s", sizeName(b.limits.Bytes))
	}
}

func (b *budget) allocate(bytes int) {
	b.built += bytes
	if b.built/totalFactor > b.limits.Bytes {
		const hint = "to gather text in a loop, append to a list and join it once"
		fail("rendering built more than the limit of %s in all; "+hint, sizeName(b.limits.Bytes*totalFactor))
	}
}

// made charges for a new value, but not for its items, which were charged for when they were made.
func (b *budget) made(v any) any {
	size := shallowSize(v)
	b.fits(size, 1)
	b.allocate(max(size-b.buffers.reused, 0))
	b.buffers.reused = 0
	return v
}

func shallowSize(v any) int {
	switch v := v.(type) {
	case string:
		return len(v)
	case value.Text:
		return len(v.S) + len(v.Spans)*entryCost
	case []byte:
		return len(v)
	case *big.Int:
		return v.BitLen() / 8
	case *value.List:
		return v.Len() * itemBytes
	case value.Tuple:
		return len(v) * itemBytes
	case *value.Dict:
		return v.Len() * entryCost
	case *view:
		return len(v.items) * itemBytes
	case *set:
		return v.members.Len() * entryCost
	}
	return 0
}

func sizeName(bytes int) string {
	if bytes%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%d bytes", bytes)
}

// composite is an object of this package that shows other values when it is printed.
type composite interface {
	parts() []any
}

// survey is what a walk over a whole value found.
type survey struct {
	bytes, nodes int
	marked       bool
	// hasComposite means that the value holds something that other packages cannot see into.
	hasComposite bool
	undefined    []*undefined
}

// survey walks a value before anything prints, compares, hashes or copies it. Shared parts can make a small value
// exponentially large, and those operations cannot be stopped half way.
func (b *budget) survey(v any) survey {
	var s survey
	b.walk(&s, v, 0)
	b.spend(s.nodes/8 + s.bytes/stepsBytes)
	return s
}

func (b *budget) walk(s *survey, v any, depth int) {
	s.nodes++
	s.bytes += shallowSize(v)
	b.fits(s.bytes, 1)
	if depth > value.MaxDepth/2 {
		fail("a value nests deeper than the limit of %d, or contains itself", value.MaxDepth/2)
	}
	items, _ := value.AsSlice(v)
	switch v := v.(type) {
	case value.Text:
		s.marked = s.marked || v.IsMarked()
	case *value.Dict:
		for key, item := range v.All() {
			b.walk(s, key, depth+1)
			b.walk(s, item, depth+1)
		}
	case composite:
		items, s.hasComposite = v.parts(), true
	case *undefined:
		s.undefined = append(s.undefined, v)
	}
	for _, item := range items {
		b.walk(s, item, depth+1)
	}
}
