package store

import (
	"context"
	"sync"
	"time"
)

const (
	largestShare = 500
	shareTimeout = 30 * time.Second
)

// Shared lets requests of one kind share commits, or queries. Whatever queued during one goes into the next, with no
// timer, so a lone request is no slower for it.
type Shared[In, Out any] struct {
	serve func(ctx context.Context, inputs []In) ([]Out, error)

	mutex   sync.Mutex
	waiting []*share[In, Out]
	writing bool
}

type share[In, Out any] struct {
	input  In
	output Out
	err    error
	done   chan struct{}
}

// Share returns a writer. write gets the inputs in the order of their arrival, and returns an output for each.
func Share[In, Out any](s *Store, write func(ctx context.Context, tx *Tx, inputs []In) ([]Out, error)) *Shared[In, Out] {
	return &Shared[In, Out]{serve: func(ctx context.Context, inputs []In) (outputs []Out, err error) {
		err = s.Write(ctx, func(tx *Tx) (err error) {
			outputs, err = write(ctx, tx, inputs)
			return err
		})
		return outputs, err
	}}
}

// Do returns once the input is committed. If ctx ends first, it may be committed all the same.
func (s *Shared[In, Out]) Do(ctx context.Context, input In) (output Out, err error) {
	mine := &share[In, Out]{input: input, done: make(chan struct{})}
	s.mutex.Lock()
	s.waiting = append(s.waiting, mine)
	if !s.writing {
		s.writing = true
		go s.drain()
	}
	s.mutex.Unlock()
	select {
	case <-mine.done:
		return mine.output, mine.err
	case <-ctx.Done():
		return output, ctx.Err()
	}
}

func (s *Shared[In, Out]) drain() {
	for shares := s.take(); len(shares) > 0; shares = s.take() {
		s.commit(shares)
	}
}

func (s *Shared[In, Out]) take() []*share[In, Out] {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	taken := s.waiting[:min(len(s.waiting), largestShare)]
	s.waiting = append([]*share[In, Out](nil), s.waiting[len(taken):]...)
	s.writing = len(taken) > 0
	return taken
}

func (s *Shared[In, Out]) commit(shares []*share[In, Out]) {
	ctx, cancel := context.WithTimeout(context.Background(), shareTimeout)
	defer cancel()
	outputs, err := s.serve(ctx, column(shares, func(each *share[In, Out]) In { return each.input }))
	if err != nil && len(shares) > 1 && !Unavailable(err) {
		// One bad input must not fail the others.
		s.commit(shares[:len(shares)/2])
		s.commit(shares[len(shares)/2:])
		return
	}
	for i, each := range shares {
		if each.err = err; err == nil {
			each.output = outputs[i]
		}
		close(each.done)
	}
}
