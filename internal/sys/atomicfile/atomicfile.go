// Package atomicfile replaces files so that a reader, or a crash, sees all of the old content or all of the new.
package atomicfile

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// File is the next content of a path. It is private to its writer, under a hidden name beside that path, until Commit.
type File struct {
	*os.File
	path      string
	committed bool
}

// Create starts a file that will take the place of path, with mode 0600. A link at path is replaced, not followed.
// The caller defers Discard.
func Create(path string) (*File, error) {
	temporary, err := os.OpenFile(TemporaryName(path), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, &fs.PathError{Op: "write", Path: path, Err: errors.Unwrap(err)}
	}
	return &File{File: temporary, path: path}, nil
}

// TemporaryName returns an unused hidden name beside path. It does not end as path does, so that programs which
// read *.conf pass over it.
func TemporaryName(path string) string {
	dir, _ := filepath.Split(path)
	return dir + ".brine-" + rand.Text()[:16] + "~"
}

// Commit puts the file in place, and returns once that is on disk.
func (f *File) Commit() error {
	if err := f.Sync(); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), f.path); errors.Is(err, syscall.EBUSY) {
		return f.overwrite()
	} else if err != nil {
		return err
	}
	f.committed = true
	dir, _ := filepath.Split(f.path)
	return errors.Join(f.Close(), SyncDir(dir+"."))
}

// overwrite serves a file that is a mount point, as a container's /etc/hosts is. It cannot be renamed over.
func (f *File) overwrite() error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(f.path, os.O_WRONLY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	owner := info.Sys().(*syscall.Stat_t)
	_, err = io.Copy(target, io.NewSectionReader(f, 0, info.Size()))
	if err == nil {
		err = errors.Join(target.Truncate(info.Size()), target.Chown(int(owner.Uid), int(owner.Gid)),
			target.Chmod(info.Mode()), target.Sync())
	}
	return errors.Join(err, target.Close())
}

// Discard removes the file, unless it has been committed.
func (f *File) Discard() {
	if !f.committed {
		_ = f.Close()
		_ = os.Remove(f.Name())
	}
}

// Write replaces path with data. The mode is exact: the umask does not apply.
func Write(path string, data []byte, mode fs.FileMode) error {
	return WriteFrom(path, bytes.NewReader(data), mode)
}

// WriteFrom is Write for a stream. If reading fails, path is left as it was.
func WriteFrom(path string, content io.Reader, mode fs.FileMode) error {
	file, err := Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if _, err := io.Copy(file.File, content); err != nil {
		return err
	}
	if err := file.Chmod(mode); err != nil {
		return err
	}
	return file.Commit()
}

// SyncDir puts a folder's entries on disk, where its file system can.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	if err = dir.Sync(); errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil
	}
	return errors.Join(err, dir.Close())
}
