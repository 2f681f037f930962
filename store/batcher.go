package store

import (
	"context"
	"sync"
	"time"
)

const (
	largestBatch = 500
	batchTimeout = 30 * time.Second
)

// Batcher lets requests of one kind share commits, or queries. Whatever queued during one goes into the next, with no
// timer, so a lone request is no slower for it.
type Batcher[In, Out any] struct {
	serve func(ctx context.Context, inputs []In) ([]Out, error)

	mutex   sync.Mutex
	waiting []*request[In, Out]
	writing bool
}

type request[In, Out any] struct {
	input  In
	output Out
	err    error
	done   chan struct{}
}

// NewBatcher returns a batcher of commits. write gets the inputs in the order of their arrival, and returns an output for each.
func NewBatcher[In, Out any](s *Store, write func(ctx context.Context, tx *Tx, inputs []In) ([]Out, error)) *Batcher[In, Out] {
	return &Batcher[In, Out]{serve: func(ctx context.Context, inputs []In) (outputs []Out, err error) {
		err = s.Write(ctx, func(tx *Tx) (err error) {
			outputs, err = write(ctx, tx, inputs)
			tx.awaitDurable()
			return err
		})
		return outputs, err
	}}
}

// Do returns once the input is committed. If ctx ends first, it may be committed all the same.
func (b *Batcher[In, Out]) Do(ctx context.Context, input In) (output Out, err error) {
	mine := &request[In, Out]{input: input, done: make(chan struct{})}
	b.mutex.Lock()
	b.waiting = append(b.waiting, mine)
	if !b.writing {
		b.writing = true
		go b.drain()
	}
	b.mutex.Unlock()
	select {
	case <-mine.done:
		return mine.output, mine.err
	case <-ctx.Done():
		return output, ctx.Err()
	}
}

func (b *Batcher[In, Out]) drain() {
	for batch := b.take(); len(batch) > 0; batch = b.take() {
		b.commit(batch)
	}
}

func (b *Batcher[In, Out]) take() []*request[In, Out] {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	taken := b.waiting[:min(len(b.waiting), largestBatch)]
	b.waiting = append([]*request[In, Out](nil), b.waiting[len(taken):]...)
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
		if each.err = err; err == nil {
			each.output = outputs[i]
		}
		close(each.done)
	}
}
