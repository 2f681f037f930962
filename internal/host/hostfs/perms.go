package hostfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

// Perms is the owner and mode that a state asks for. What it leaves out stays as it is.
type Perms struct {
	// User and Group are names or numbers, as the user gave them.
	User, Group any
	Mode        Mode

	access atomicfile.Access
	// unknown says which of the accounts do not exist.
	unknown  error
	resolved bool
}

// noID stands for an account that an earlier state may yet create. No file is owned by it.
const noID = -2

// Resolve looks the accounts up once, for perms that are about to be used on many files.
func (p Perms) Resolve() Perms {
	if p.resolved {
		return p
	}
	var userErr, groupErr error
	if p.access.UID, userErr = UID(p.User); userErr != nil {
		p.access.UID = noID
	}
	if p.access.GID, groupErr = GID(p.Group); groupErr != nil {
		p.access.GID = noID
	}
	p.unknown, p.resolved = errors.Join(userErr, groupErr), true
	return p
}

// WithMode returns the same owner with another mode.
func (p Perms) WithMode(mode Mode) Perms {
	p.Mode = mode
	return p
}

// Access returns the perms as numbers, and fails if an account does not exist.
func (p Perms) Access() (atomicfile.Access, error) {
	p = p.Resolve()
	p.access.Mode = atomicfile.Keep
	if p.Mode.Set {
		p.access.Mode = p.Mode.Bits
	}
	return p.access, p.unknown
}

// Differences returns what Apply would change, under Salt's keys user, group and mode. A link has no mode.
func (p Perms) Differences(info fs.FileInfo) *value.Dict {
	wanted, _ := p.Access()
	wanted = wanted.Or(info)
	changes := value.NewDict()
	if wanted.UID != int(Raw(info).Uid) {
		changes.Set("user", p.User)
	}
	if wanted.GID != int(Raw(info).Gid) {
		changes.Set("group", p.Group)
	}
	if wanted.Mode != ModeOf(info).Bits && !IsLink(info) {
		changes.Set("mode", p.Mode.String())
	}
	return changes
}

// Apply gives path the perms, or what it leads to if follow is set.
func (p Perms) Apply(path string, follow bool) error {
	p = p.Resolve()
	wanted, err := p.Access()
	if err != nil {
		return err
	}
	if follow && Exists(path) {
		path = Realpath(path)
	}
	info, err := os.Lstat(path)
	if err != nil || p.Differences(info).Len() == 0 {
		return err
	}
	if err := os.Lchown(path, wanted.UID, wanted.GID); err != nil {
		return err
	}
	// The mode is set even if it is kept, because a change of owner clears the setuid and setgid bits.
	if !IsLink(info) {
		if err := syscall.Chmod(path, uint32(wanted.Or(info).Mode)); err != nil {
			return &fs.PathError{Op: "chmod", Path: path, Err: err}
		}
	}
	return p.confirm(path)
}

// confirm catches the file systems that accept a change of owner or mode, and drop it.
func (p Perms) confirm(path string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	if left := p.Differences(info); left.Len() > 0 {
		return fmt.Errorf("the file system did not keep %s for %s", value.Repr(left), path)
	}
	return nil
}

// MakeDirs creates dir and its missing parents, each with the perms. Directories that exist stay as they are.
func MakeDirs(dir string, perms Perms) error {
	if IsDir(dir) {
		return nil
	}
	perms = perms.Resolve()
	if perms.unknown != nil {
		return perms.unknown
	}
	dir = filepath.Clean(dir)
	if parent := filepath.Dir(dir); parent != dir {
		if err := MakeDirs(parent, perms); err != nil {
			return err
		}
	}
	initial := fs.ModePerm
	if perms.Mode.Set {
		initial = 0o700
	}
	if err := os.Mkdir(dir, initial); errors.Is(err, fs.ErrExist) && IsDir(dir) {
		return nil
	} else if err != nil {
		return err
	}
	return perms.Apply(dir, false)
}

// EnsureParent makes sure that the directory for path is there, creating it only if makedirs is set.
func EnsureParent(path string, makedirs bool, perms Perms) error {
	parent := filepath.Dir(filepath.Clean(path))
	if !makedirs && !IsDir(parent) {
		return fmt.Errorf("parent directory %s is not present; set makedirs to create it", parent)
	}
	return MakeDirs(parent, perms)
}
