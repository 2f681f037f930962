package state

import (
	"runtime"
	"sync"
	"syscall"
)

// sharedUmask is held while the whole process has a state's umask.
var sharedUmask sync.Mutex

// withUmask runs work under a umask, if there is one. The umask is the process's, which other jobs share, so the
// work gets a thread with its own where the system allows it.
func withUmask(umask *int, work func()) {
	if umask == nil {
		work()
		return
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		// Never unlocked, so that the thread ends with this goroutine.
		runtime.LockOSThread()
		if !detachUmask() {
			sharedUmask.Lock()
			defer sharedUmask.Unlock()
		}
		defer syscall.Umask(syscall.Umask(*umask))
		work()
	}()
	<-done
}
