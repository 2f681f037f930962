package reactor

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/brine-sh/brine/store"
)

const (
	// A worker gives up its place after this long, so that a flood under one tag starves no other.
	longestDrain = 10 * time.Second
	// Past this many tags at once, the rest are left to their River jobs.
	promptWorkers = 4
	promptTimeout = 5 * time.Minute
)

// ErrNotDrained means that reactions may still be pending, and that Drain should soon be called again.
var ErrNotDrained = errors.New("the tag has not been drained")

// drains lets one worker of this server have a tag at a time.
type drains struct {
	mutex sync.Mutex
	byTag map[string]*drain
}

type drain struct {
	// again says that more has come since the worker last looked.
	again bool
	// backed says that a River job lasts for as long as the drain does, and so is repeated if it fails.
	backed bool
	ended  chan struct{}
	err    error
}

func newDrains() drains {
	return drains{byTag: map[string]*drain{}}
}

// enter returns the tag's drain, and whether the caller must do it. It returns nil if another will see to it all.
func (d *drains) enter(tag string, backed bool) (current *drain, mine bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if current = d.byTag[tag]; current == nil {
		d.byTag[tag] = &drain{backed: backed, ended: make(chan struct{})}
		return d.byTag[tag], true
	}
	if current.again = true; current.backed || !backed {
		return nil, false
	}
	current.backed = true
	return current, false
}

// leave gives the tag up, unless all went well and more has come.
func (d *drains) leave(tag string, err error) bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	current := d.byTag[tag]
	if current.again && err == nil {
		current.again = false
		return false
	}
	delete(d.byTag, tag)
	current.err = err
	close(current.ended)
	return true
}

// Drain settles a tag's pending reactions, oldest first, for a River job. It is safe to repeat, and to run on several
// servers at once.
func (r *Reactor) Drain(ctx context.Context, tag string) error {
	return r.drain(ctx, tag, true)
}

// DrainPrompted drains newly pending tags without waiting for River, until ctx ends.
// What it fails at is left to River, which also reports why.
func (r *Reactor) DrainPrompted(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	for range promptWorkers {
		workers.Go(func() {
			for {
				select {
				case <-ctx.Done():
					return
				case tag := <-r.store.NewlyPending():
					limited, cancel := context.WithTimeout(ctx, promptTimeout)
					_ = r.drain(limited, tag, false)
					cancel()
				}
			}
		})
	}
}

func (r *Reactor) drain(ctx context.Context, tag string, backed bool) error {
	current, mine := r.drains.enter(tag, backed)
	if current == nil {
		return nil
	}
	if !mine {
		return current.await(ctx)
	}
	until := time.Now().Add(longestDrain)
	for {
		if err := r.drainLocked(ctx, tag, until); r.drains.leave(tag, err) {
			return err
		}
	}
}

func (d *drain) await(ctx context.Context) error {
	select {
	case <-d.ended:
		if d.err != nil {
			return ErrNotDrained
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// drainLocked takes the tag's lock, which spares two servers rendering the same reactions. Order and uniqueness do not
// depend on it: each batch is the oldest of what is pending, and commits only if all of it still is.
func (r *Reactor) drainLocked(ctx context.Context, tag string, until time.Time) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			r.log.Error("the reactor panicked", "tag", tag, "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("a fault in brine: %v", cause)
		}
	}()
	if lock := "brine tag " + tag; !r.store.Alone() {
		if taken, err := r.store.Locks.Try(lock); err != nil {
			return err
		} else if !taken {
			return ErrNotDrained
		}
		defer r.store.Locks.Release(lock)
	}
	for time.Now().Before(until) {
		pending, more, err := r.store.PendingReactions(ctx, tag, reactionsPerCommit)
		if err == nil {
			err = r.settle(ctx, pending)
		}
		if errors.Is(err, store.ErrAlreadySettled) {
			break
		} else if err != nil || !more {
			return err
		}
	}
	return ErrNotDrained
}
