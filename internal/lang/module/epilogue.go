package module

import (
	"context"
	"sync"
)

type epilogueKey struct{}

type epilogue struct {
	mutex sync.Mutex
	work  []func()
}

// WithEpilogue returns a job's context, and the function to call once the job's result is safe.
func WithEpilogue(ctx context.Context) (_ context.Context, run func()) {
	q := &epilogue{}
	return context.WithValue(ctx, epilogueKey{}, q), func() {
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

// AddEpilogue puts work off, and tells whether it could.
func AddEpilogue(ctx context.Context, work func()) bool {
	q, ok := ctx.Value(epilogueKey{}).(*epilogue)
	if ok {
		q.mutex.Lock()
		defer q.mutex.Unlock()
		q.work = append(q.work, work)
	}
	return ok
}
