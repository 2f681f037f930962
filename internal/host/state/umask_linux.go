package state

import "syscall"

// detachUmask gives this thread a umask of its own. Some containers forbid it.
func detachUmask() bool { return syscall.Unshare(syscall.CLONE_FS) == nil }
