package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

// unpacking says what the members keep of their own.
type unpacking struct {
	// defaultPerms ignores the members' modes, and applyUmask only narrows them.
	defaultPerms, applyUmask bool
	ownOwner, ownTimes       bool
}

// unpacker writes members into one directory.
type unpacker struct {
	unpacking
	root   *os.Root
	umask  fs.FileMode
	owners map[owner][2]int
	dirs   []member
	// flushing syncs several files at once, which is many times quicker than one by one.
	flushing errgroup.Group
}

const concurrentFlushes = 16

// unpack extracts an archive into a directory that exists. Each file appears whole, or not at all.
func (a archive) unpack(ctx context.Context, dir string, how unpacking) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	u := &unpacker{unpacking: how, root: root, umask: fs.FileMode(hostfs.Umask()), owners: map[owner][2]int{}}
	u.flushing.SetLimit(concurrentFlushes)
	err = a.each(ctx, func(m member) error {
		if err := u.write(m); err != nil {
			return fmt.Errorf("cannot extract '%s': %w", m.raw, err)
		}
		return nil
	})
	if err = errors.Join(err, u.flushing.Wait()); err != nil {
		return err
	}
	// Directories come last: one that is read-only could not have been filled.
	for _, m := range slices.Backward(u.dirs) {
		if err := u.describe(m.path(), m); err != nil {
			return err
		}
	}
	return atomicfile.SyncDir(dir)
}

func (u *unpacker) write(m member) error {
	if m.mode.IsDir() {
		u.dirs = append(u.dirs, m)
		if err := u.root.MkdirAll(path.Dir(m.path()), fs.ModePerm); err != nil {
			return err
		}
		return u.root.MkdirAll(m.path(), u.modeOf(m).Perm()|0o700)
	}
	if err := u.root.MkdirAll(path.Dir(m.path()), fs.ModePerm); err != nil {
		return err
	}
	temporary := atomicfile.TemporaryName(m.path())
	defer func() { _ = u.root.Remove(temporary) }()
	err := u.create(temporary, m)
	if err == nil && (!m.hard || m.copied) {
		err = u.describe(temporary, m)
	}
	if err != nil {
		return err
	}
	return u.root.Rename(temporary, m.path())
}

func (u *unpacker) create(name string, m member) error {
	switch {
	case m.copied:
		m.open = func() (io.ReadCloser, error) { return u.openRegular(m.link) }
	case m.hard:
		return u.root.Link(m.link, name)
	case m.mode&fs.ModeSymlink != 0:
		return u.root.Symlink(m.link, name)
	case !m.mode.IsRegular():
		return u.createNode(name, m)
	}
	content, err := m.open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	file, err := u.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if _, err := io.Copy(file, content); err != nil {
		return errors.Join(err, file.Close())
	}
	u.flushing.Go(func() error { return errors.Join(file.Sync(), file.Close()) })
	return nil
}

// openRegular refuses a device or a pipe, which an earlier member may have made.
func (u *unpacker) openRegular(name string) (io.ReadCloser, error) {
	if info, err := u.root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(fmt.Errorf("'%s' is not a file to copy", name), err)
	}
	return u.root.Open(name)
}

func (u *unpacker) createNode(name string, m member) error {
	format := uint32(unix.S_IFIFO)
	if m.mode&fs.ModeCharDevice != 0 {
		format = unix.S_IFCHR
	} else if m.mode&fs.ModeDevice != 0 {
		format = unix.S_IFBLK
	}
	dir, err := u.root.Open(path.Dir(name))
	if err != nil {
		return err
	}
	return errors.Join(unix.Mknodat(int(dir.Fd()), path.Base(name), format|0o600, int(m.device)), dir.Close())
}

// describe gives what was created its owner, mode and time.
func (u *unpacker) describe(name string, m member) error {
	if m.owner != nil && !u.ownOwner && os.Geteuid() == 0 {
		ids := u.resolve(*m.owner)
		if err := u.root.Lchown(name, ids[0], ids[1]); err != nil {
			return err
		}
	}
	if m.mode&fs.ModeSymlink != 0 {
		return nil
	}
	if err := u.root.Chmod(name, u.modeOf(m)); err != nil || u.ownTimes || m.modified.IsZero() {
		return err
	}
	return u.root.Chtimes(name, time.Time{}, m.modified)
}

func (u *unpacker) modeOf(m member) fs.FileMode {
	switch ignored := u.defaultPerms || !m.hasPerms; {
	case ignored && m.mode.IsDir():
		return 0o777 &^ u.umask
	case ignored:
		return 0o666 &^ u.umask
	case u.applyUmask:
		return m.mode.Perm() &^ u.umask
	}
	return m.mode &^ fs.ModeType
}

// resolve prefers this host's accounts of the same names to the archive's numbers.
func (u *unpacker) resolve(given owner) [2]int {
	ids, known := u.owners[given]
	if known {
		return ids
	}
	ids = [2]int{given.uid, given.gid}
	if uid, err := hostfs.UID(given.user); err == nil && uid >= 0 {
		ids[0] = uid
	}
	if gid, err := hostfs.GID(given.group); err == nil && gid >= 0 {
		ids[1] = gid
	}
	u.owners[given] = ids
	return ids
}
