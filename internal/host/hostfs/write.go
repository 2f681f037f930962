package hostfs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

// Replace puts content at path atomically, already with its perms. What they leave out comes from the file that was
// there, or else from the umask. A link at path is replaced, not followed.
func Replace(path string, content io.Reader, perms Perms) error {
	perms = perms.Resolve()
	access, err := perms.Access()
	if err != nil {
		return err
	}
	old, err := Stat(path, false)
	if err != nil {
		return err
	}
	if old != nil && !old.Mode().IsRegular() && !IsLink(old) {
		return fmt.Errorf("%s exists and is not a regular file", path)
	}
	file, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if _, err := io.Copy(file.File, content); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	if old != nil && !IsLink(old) {
		err = file.Inherit(access)
	} else {
		err = grant(file, access)
	}
	if err == nil {
		err = file.Commit()
	}
	if err != nil {
		return err
	}
	return perms.confirm(path)
}

func grant(file *atomicfile.File, access atomicfile.Access) error {
	if access.Mode == atomicfile.Keep {
		access.Mode = 0o666 &^ Umask()
	}
	if err := file.Chown(access.UID, access.GID); err != nil {
		return err
	}
	return syscall.Fchmod(int(file.Fd()), uint32(access.Mode))
}

// Rewrite replaces the text of the file that path leads to, or creates it.
func Rewrite(path, text string) error {
	return Replace(Realpath(path), strings.NewReader(text), Perms{})
}

// PermsOf returns a file's own owner and mode.
func PermsOf(info fs.FileInfo) Perms {
	return Perms{User: int(Raw(info).Uid), Group: int(Raw(info).Gid), Mode: ModeOf(info)}
}

// CopyFile is Replace with the content of another file.
func CopyFile(source, path string, perms Perms) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return Replace(path, file, perms)
}

// CopyTree copies a file, a link or a tree to path, merging into directories that exist. Each copy gets the perms that
// permsFor gives for its original, and the original's time.
func CopyTree(source, path string, permsFor func(original fs.FileInfo) Perms) error {
	info, err := os.Lstat(source)
	if err != nil {
		return err
	}
	switch {
	case IsLink(info):
		target, err := os.Readlink(source)
		if err != nil {
			return err
		}
		return Symlink(target, path, permsFor(info))
	case info.IsDir():
		err = copyDir(source, path, permsFor)
		if err == nil {
			err = permsFor(info).Apply(path, true)
		}
	case info.Mode().IsRegular():
		err = CopyFile(source, path, permsFor(info))
	default:
		err = fmt.Errorf("cannot copy %s: it is not a file, a link or a directory", source)
	}
	if err != nil {
		return err
	}
	return os.Chtimes(path, info.ModTime(), info.ModTime())
}

func copyDir(source, path string, permsFor func(fs.FileInfo) Perms) error {
	if Within(Realpath(source), Realpath(path)) {
		return fmt.Errorf("cannot copy %s into itself", source)
	}
	children, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); err != nil && !IsDir(path) {
		return err
	}
	for _, child := range children {
		if err := CopyTree(filepath.Join(source, child.Name()), filepath.Join(path, child.Name()), permsFor); err != nil {
			return err
		}
	}
	return nil
}

// Symlink points path at target atomically, in place of any file or link that is there.
func Symlink(target, path string, perms Perms) error {
	return Swap(path, false, func(temporary string) error {
		if err := os.Symlink(target, temporary); err != nil {
			return fmt.Errorf("cannot create the link %s: %w", path, errors.Unwrap(err))
		}
		return perms.Apply(temporary, false)
	})
}

// Swap has build make something under a temporary name, and then moves it to path. What was at path is lost only
// once its replacement is whole; a directory there is an error unless force is set.
func Swap(path string, force bool, build func(temporary string) error) error {
	path = filepath.Clean(path)
	temporary := atomicfile.TemporaryName(path)
	defer func() { _ = os.RemoveAll(temporary) }()
	if err := build(temporary); err != nil {
		return err
	}
	return rename(temporary, path, force)
}

// rename with force also replaces what the kernel will not: a directory, or a file by a directory.
func rename(source, path string, force bool) error {
	err := os.Rename(source, path)
	inTheWay := errors.Is(err, fs.ErrExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR)
	if force && inTheWay {
		aside := atomicfile.TemporaryName(path)
		if err := os.Rename(path, aside); err != nil {
			return err
		}
		if err := os.Rename(source, path); err != nil {
			return errors.Join(err, os.Rename(aside, path))
		}
		err = os.RemoveAll(aside)
	}
	if err != nil {
		return err
	}
	return atomicfile.SyncDir(filepath.Dir(path))
}

// Move renames source to path, or copies and then removes it if they are on different file systems. Force is as for
// Swap.
func Move(source, path string, force bool) error {
	source, path = filepath.Clean(source), filepath.Clean(path)
	err := rename(source, path, force)
	if !errors.Is(err, syscall.EXDEV) {
		return err
	}
	if err := Swap(path, force, func(temporary string) error { return CopyTree(source, temporary, PermsOf) }); err != nil {
		return err
	}
	return Remove(source)
}
