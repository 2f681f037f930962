// Package epilogue lets a function put work off until its job's result is safe. A reboot needs that: the machine must
// not go down before the result is on disk or on the server.
package epilogue

import (
	"context"
	"sync"
)

type key struct{}

type queue struct {
	mutex sync.Mutex
	work  []func()
}

// With returns a job's context, and the function to call once the job's result is safe.
func With(ctx context.Context) (_ context.Context, run func()) {
	q := &queue{}
	return context.WithValue(ctx, key{}, q), func() {
		q.mutex.Lock()
		defer q.mutex.Unlock()
		for _, work := range q.work {
			// A job that was cancelled or cut off has been reported as failed, and must do no more.
			if ctx.Err() == nil {
				work()
			}
		}
	}
}

// Defer puts work off, and tells whether it could.
func Defer(ctx context.Context, work func()) bool {
	q, ok := ctx.Value(key{}).(*queue)
	if ok {
		q.mutex.Lock()
		defer q.mutex.Unlock()
		q.work = append(q.work, work)
	}
	return ok
}
