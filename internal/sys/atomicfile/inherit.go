package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Rewrite replaces the content of a file that is not brine's own. It follows links, and keeps the file's owner, mode
// and extended attributes. A new file gets the given mode.
func Rewrite(path string, data []byte, mode fs.FileMode) error {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	file, err := Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if _, err := file.Write(data); err != nil {
		return err
	}
	if err = file.Inherit(Access{UID: Keep, GID: Keep, Mode: Keep}); errors.Is(err, fs.ErrNotExist) {
		err = file.Chmod(mode)
	}
	if err != nil {
		return err
	}
	return file.Commit()
}

// Access is an owner and a mode, as the kernel counts them. Each part may be Keep.
type Access struct {
	UID, GID, Mode int
}

// Keep leaves one part of an Access as it is.
const Keep = -1

// Or fills in the parts to keep from an existing file.
func (a Access) Or(info fs.FileInfo) Access {
	stat := info.Sys().(*syscall.Stat_t)
	if a.UID == Keep {
		a.UID = int(stat.Uid)
	}
	if a.GID == Keep {
		a.GID = int(stat.Gid)
	}
	if a.Mode == Keep {
		a.Mode = int(stat.Mode & 0o7777)
	}
	return a
}

// Inherit takes on the extended attributes (ACLs and SELinux labels among them) of the file that is being replaced,
// and its owner and mode where access keeps them. Call it after writing, which clears the setuid bit.
func (f *File) Inherit(access Access) error {
	info, err := os.Stat(f.path)
	if err != nil {
		return err
	}
	access = access.Or(info)
	if err := f.Chown(access.UID, access.GID); err != nil {
		return fmt.Errorf("cannot set the owner of %s: %w", f.path, errors.Unwrap(err))
	}
	if err := f.inheritAttributes(); err != nil {
		return fmt.Errorf("cannot keep the extended attributes of %s: %w", f.path, err)
	}
	return unix.Fchmod(int(f.Fd()), uint32(access.Mode))
}

func (f *File) inheritAttributes() error {
	// The folder's default ACL must not give the file readers that it did not have.
	_ = unix.Fremovexattr(int(f.Fd()), "system.posix_acl_access")
	names, err := readSized(func(into []byte) (int, error) { return unix.Listxattr(f.path, into) })
	if err != nil && !errors.Is(err, unix.ENOTSUP) {
		return err
	}
	for name := range strings.SplitSeq(string(names), "\x00") {
		// The kernel drops or recomputes these when content changes, since they vouch for the old content.
		if name == "" || name == "security.capability" || name == "security.ima" || name == "security.evm" {
			continue
		}
		content, err := readSized(func(into []byte) (int, error) { return unix.Getxattr(f.path, name, into) })
		if err == nil {
			err = unix.Fsetxattr(int(f.Fd()), name, content, 0)
		}
		if err != nil && !errors.Is(err, unix.ENOTSUP) {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// readSized asks a system call for the size of its answer, and then for the answer.
func readSized(read func(into []byte) (int, error)) ([]byte, error) {
	size, err := read(nil)
	if err != nil || size == 0 {
		return nil, err
	}
	buffer := make([]byte, size)
	if size, err = read(buffer); err != nil {
		return nil, err
	}
	return buffer[:size], nil
}
