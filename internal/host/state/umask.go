package state

import (
	"context"
	"runtime"
	"sync"
	"syscall"

	"github.com/brine-sh/brine/internal/host/shell"
)

// sharedUmask is held while the whole process has a state's umask.
var sharedUmask sync.Mutex

// holdsUmaskKey marks work inside other work that holds sharedUmask, which would wait for itself.
type holdsUmaskKey struct{}

// WithUmask runs work and its commands under a umask, if there is one. The umask is the process's, which other jobs
// share, so the work gets a thread with its own where the system allows it.
func WithUmask(ctx context.Context, umask *int, work func(context.Context)) {
	if umask == nil {
		work(ctx)
		return
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		// Never unlocked, so that the thread ends with this goroutine.
		runtime.LockOSThread()
		if !detachUmask() && ctx.Value(holdsUmaskKey{}) == nil {
			sharedUmask.Lock()
			defer sharedUmask.Unlock()
			ctx = context.WithValue(ctx, holdsUmaskKey{}, true)
		}
		defer syscall.Umask(syscall.Umask(*umask))
		work(shell.WithDefaults(ctx, shell.DefaultUser(ctx), umask))
	}()
	<-done
}
