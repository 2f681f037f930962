package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// ActAs has work use files as a user would, with that user's groups. Only this goroutine is affected, and not those
// that work starts. With no name it just calls work.
func ActAs(ctx context.Context, name string, work func() error) error {
	if name == "" {
		return work()
	}
	ctx = WithDefaults(ctx, "", nil)
	account, err := LookupUser(ctx, name)
	switch {
	case err != nil:
		return err
	case account.UID == os.Geteuid():
		return work()
	case os.Geteuid() != 0:
		return fmt.Errorf("only root can act as '%s'", name)
	}
	groups, err := account.Groups(ctx)
	own, ownErr := unix.Getgroups()
	if err = errors.Join(err, ownErr); err != nil {
		return err
	}
	runtime.LockOSThread()
	defer func() {
		// A thread that is not root's again stays locked, and so ends with its goroutine.
		if setFileIdentity(0, os.Getegid(), own) == nil {
			runtime.UnlockOSThread()
		}
	}()
	if err := setFileIdentity(account.UID, account.GID, groups); err != nil {
		return fmt.Errorf("cannot act as '%s': %w", name, err)
	}
	return work()
}

// setFileIdentity changes this thread alone, where package syscall would change them all.
func setFileIdentity(uid, gid int, groups []int) error {
	if err := errors.Join(unix.Setgroups(groups), unix.Setfsgid(gid), unix.Setfsuid(uid)); err != nil {
		return err
	}
	// The call never reports a failure, but returns the identity that it found.
	if now, _ := unix.SetfsuidRetUid(uid); now != uid {
		return unix.EPERM
	}
	return nil
}
