package store

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
)

const (
	largestBatch = 500
	// batchBytes bounds all of a batch but its first input, so that a slow link can carry it well within batchTimeout.
	batchBytes   = 4 << 20
	batchTimeout = 30 * time.Second
)

// Batcher lets requests of one kind share commits, or queries. Whatever queued during one goes into the next, with no
// timer, so a lone request is no slower for it.
type Batcher[In, Out any] struct {
	serve func(ctx context.Context, inputs []In) ([]Out, error)
	size  func(In) int

	mutex   sync.Mutex
	waiting []*request[In, Out]
	writing bool
}

type request[In, Out any] struct {
	input In
	size  int
	// unwanted is the caller's ctx.Err.
	unwanted func() error
	output   Out
	err      error
	done     chan struct{}
}

// NewBatcher returns a batcher of commits. write gets the inputs in the order of their arrival, and returns an output
// for each.
func NewBatcher[In, Out any](
	s *Store, write func(ctx context.Context, tx *Tx, inputs []In) ([]Out, error),
) *Batcher[In, Out] {
	return &Batcher[In, Out]{serve: func(ctx context.Context, inputs []In) (outputs []Out, err error) {
		err = s.Write(ctx, func(tx *Tx) (err error) {
			outputs, err = write(ctx, tx, inputs)
			tx.awaitDurable()
			return err
		})
		return outputs, err
	}}
}

// LimitBytes has batches bounded by the size of their inputs too, and returns b. Small inputs then pass large ones.
func (b *Batcher[In, Out]) LimitBytes(size func(In) int) *Batcher[In, Out] {
	b.size = size
	return b
}

// SizeOf is roughly how many bytes values take when they are stored.
func SizeOf(values ...any) int { return sizeWithin(value.MaxDepth, values...) }

func sizeWithin(depth int, values ...any) (size int) {
	const overhead = 4
	if depth == 0 {
		return 0 // Encoding it will fail.
	}
	for _, v := range values {
		size += overhead
		switch v := v.(type) {
		case *value.Dict:
			for key, item := range v.All() {
				size += sizeWithin(depth-1, key, item)
			}
		case []byte:
			size += len(v)
		default:
			text, _ := value.AsString(v)
			items, _ := value.AsSlice(v)
			size += len(text) + sizeWithin(depth-1, items...)
		}
	}
	return size
}

// Do returns once the input is committed. If ctx ends first, it may be committed all the same.
func (b *Batcher[In, Out]) Do(ctx context.Context, input In) (output Out, err error) {
	mine := &request[In, Out]{input: input, unwanted: ctx.Err, done: make(chan struct{})}
	if b.size != nil {
		mine.size = b.size(input)
	}
	b.mutex.Lock()
	b.waiting = append(b.waiting, mine)
	if !b.writing {
		b.writing = true
		go b.drain()
	}
	b.mutex.Unlock()
	select {
	case <-mine.done:
		return mine.output, NoteOutage(ctx, mine.err)
	case <-ctx.Done():
		return output, ctx.Err()
	}
}

func (b *Batcher[In, Out]) drain() {
	for batch := b.take(); len(batch) > 0; batch = b.take() {
		b.commit(batch)
	}
}

// take returns the oldest request, and each later one that fits beside it. It drops those whose callers have gone,
// since they will send them again.
func (b *Batcher[In, Out]) take() (taken []*request[In, Out]) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	room := batchBytes
	b.waiting = slices.DeleteFunc(b.waiting, func(each *request[In, Out]) bool {
		switch {
		case len(taken) == largestBatch || len(taken) > 0 && each.size > room:
			return false
		case each.unwanted() != nil:
			return true
		case len(taken) > 0:
			room -= each.size
		}
		taken = append(taken, each)
		return true
	})
	b.writing = len(taken) > 0
	return taken
}

func (b *Batcher[In, Out]) commit(batch []*request[In, Out]) {
	ctx, cancel := context.WithTimeout(context.Background(), batchTimeout)
	defer cancel()
	outputs, err := b.serve(ctx, column(batch, func(each *request[In, Out]) In { return each.input }))
	if err != nil && len(batch) > 1 && !Unavailable(err) {
		// One bad input must not fail the others.
		b.commit(batch[:len(batch)/2])
		b.commit(batch[len(batch)/2:])
		return
	}
	for i, each := range batch {
		each.err = err
		if err == nil {
			each.output = outputs[i]
		}
		close(each.done)
	}
}
