package cmd

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/brine-sh/brine/internal/host/shell"
)

// runInRoot gives a command /dev, /proc, /sys and its binds. They are mounted in a namespace of the command's own, so
// that no crash can leave the host's /dev inside a folder that someone then removes.
func runInRoot(ctx context.Context, command shell.Command, binds []string) (result shell.Result, err error) {
	onOwnThread(func() {
		if err = mountInRoot(command.Root, binds); err == nil {
			result, err = shell.Run(ctx, command)
		}
	})
	return result, err
}

// onOwnThread runs work on a thread that ends with it. That is never the first, whose mounts /proc/self shows.
func onOwnThread(work func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if unix.Gettid() != os.Getpid() {
			work()
			return
		}
		defer runtime.UnlockOSThread()
		onOwnThread(work)
	}()
	<-done
}

func mountInRoot(root string, binds []string) error {
	err := unix.Unshare(unix.CLONE_NEWNS)
	if err == nil {
		err = unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, "")
	}
	// As in Salt, the command runs without the kernel's folders where a container forbids them, or the root lacks them.
	if err != nil && len(binds) == 0 {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot mount the binds: %w", err)
	}
	bind := func(path string) error {
		return unix.Mount(path, filepath.Join(root, path), "", unix.MS_BIND|unix.MS_REC, "")
	}
	for _, path := range []string{"/dev", "/proc", "/sys"} {
		_ = bind(path)
	}
	for _, path := range binds {
		if err := bind(path); err != nil {
			return fmt.Errorf("cannot mount %s at %s: %w", path, filepath.Join(root, path), err)
		}
	}
	return nil
}
