package python

import (
	"container/list"
	"context"
	"sync"
)

// shares bounds how many calls run at once, and keeps one function from holding up the others.
//
// A function may begin a call only while it has fewer running than there are free places. So one function takes at most
// half of the places, a second half of the rest, and a function with none running finds a place unless all are taken.
type shares struct {
	mu     sync.Mutex
	free   int
	byName map[string]*share
}

type share struct {
	running int
	// waiting has a channel for each call, which is closed when it may begin.
	waiting list.List
	// starting lets the function start one process at a time, so that its burst leaves the CPU to other functions.
	starting chan struct{}
}

// take waits for a place for a call of the named function.
func (s *shares) take(ctx context.Context, name string) (own *share, release func(), err error) {
	admitted := make(chan struct{})
	s.mu.Lock()
	own = s.byName[name]
	if own == nil {
		own = &share{starting: make(chan struct{}, 1)}
		s.byName[name] = own
	}
	place := own.waiting.PushBack(admitted)
	s.admit()
	s.mu.Unlock()

	release = func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		select {
		case <-admitted:
			own.running--
			s.free++
		default:
			own.waiting.Remove(place)
		}
		if own.running == 0 && own.waiting.Len() == 0 {
			delete(s.byName, name)
		}
		s.admit()
	}
	select {
	case <-admitted:
		return own, release, nil
	case <-ctx.Done():
		release()
		return nil, nil, context.Cause(ctx)
	}
}

// admit lets in all that may begin, the function with the fewest running first.
func (s *shares) admit() {
	for {
		var next *share
		for _, each := range s.byName {
			if each.waiting.Len() > 0 && (next == nil || each.running < next.running) {
				next = each
			}
		}
		if next == nil || next.running >= s.free {
			return
		}
		next.running++
		s.free--
		close(next.waiting.Remove(next.waiting.Front()).(chan struct{}))
	}
}
