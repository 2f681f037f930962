package shell

import (
	"os/exec"
	"runtime"
	"syscall"
)

// startWithin starts a process in its folder, which it enters before the process changes its user. Go has the child
// enter it afterwards, so the child is forked from a thread that is there already.
func startWithin(process *exec.Cmd) error {
	started := make(chan error)
	go func() {
		// Never unlocked, so that the thread ends with this goroutine.
		runtime.LockOSThread()
		// Some containers forbid a thread a folder of its own.
		if syscall.Unshare(syscall.CLONE_FS) == nil && syscall.Chdir(process.Dir) == nil {
			process.Dir = ""
		}
		started <- start(process)
	}()
	return <-started
}
