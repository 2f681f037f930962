package atomicfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// Lock waits for the lock at path, and creates it and its folders, privately, if need be. A process that ends lets go.
func Lock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := Flock(file, syscall.LOCK_EX); err != nil {
		return nil, errors.Join(fmt.Errorf("locking %s: %w", path, err), file.Close())
	}
	return func() { Unlock(file) }, nil
}

// Flock waits for a lock on an open file. The kind is syscall.LOCK_EX or syscall.LOCK_SH.
func Flock(file *os.File, kind int) error {
	for {
		if err := syscall.Flock(int(file.Fd()), kind); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

// TryFlock is Flock without the wait. It returns false if someone else holds the lock.
func TryFlock(file *os.File, kind int) (bool, error) {
	err := Flock(file, kind|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, err
}

// Unlock releases a file's lock, and closes it. Close alone would not do: a child being forked shares the lock.
func Unlock(file *os.File) {
	_ = Flock(file, syscall.LOCK_UN)
	_ = file.Close()
}
