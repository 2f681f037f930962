package roster

import (
	"context"
	"runtime"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/sys/retry"
)

// places is a semaphore.
type places chan struct{}

func (p places) take(ctx context.Context) (release func(), err error) {
	select {
	case p <- struct{}{}:
		return sync.OnceFunc(func() { <-p }), nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// compilePlaces limits the compiles at once. Each kind has its own, so that a target cannot starve agents of their
// pillars, and a compile never waits for a place that its caller holds.
type compilePlaces struct {
	own, forTargets, provisional places
}

func newCompilePlaces() compilePlaces {
	cores := runtime.GOMAXPROCS(0)
	return compilePlaces{own: make(places, cores), forTargets: make(places, 2*cores), provisional: make(places, 2*cores)}
}

const (
	idleCheckEvery = 10 * time.Millisecond
	// However busy the server is, a compile that has lasted this long gives up its place.
	longestLease = 2 * time.Second
)

// releaseWhenWaiting gives a compile's place to the next once a core is idle, as when templates wait for Vault or a
// command. More compiles than cores would otherwise finish no sooner, and only keep every other request waiting.
func releaseWhenWaiting(ctx context.Context, release func()) (stop func()) {
	ctx, stop = context.WithTimeout(ctx, longestLease)
	go func() {
		defer release()
		for range retry.Every(ctx, idleCheckEvery) {
			if coreIsIdle() {
				return
			}
		}
	}()
	return stop
}

// coreIsIdle does not count the goroutine that asks.
func coreIsIdle() bool {
	busy := []metrics.Sample{
		{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"},
	}
	metrics.Read(busy)
	return busy[0].Value.Uint64()+busy[1].Value.Uint64() <= uint64(runtime.GOMAXPROCS(0))
}
