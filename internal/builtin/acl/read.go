package acl

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/brine-sh/brine/internal/host/hostfs"
)

// The kernel's tags for entries.
const (
	tagOwner       = 0x01
	tagUser        = 0x02
	tagOwningGroup = 0x04
	tagGroup       = 0x08
	tagMask        = 0x10
	tagOther       = 0x20
)

const (
	mayExecute = 1 << iota
	mayWrite
	mayRead
)

// noID is the id of every entry but a named user's or group's.
const noID = -1

type entry struct{ tag, id, rights int }

type list []entry

func (l list) find(tag, id int) (entry, bool) {
	at := slices.IndexFunc(l, func(e entry) bool { return e.tag == tag && e.id == id })
	if at < 0 {
		return entry{}, false
	}
	return l[at], true
}

// effective returns an entry's rights under the list's mask.
func (l list) effective(e entry) int {
	if mask, ok := l.find(tagMask, noID); ok && e.tag != tagOwner && e.tag != tagOther {
		return e.rights & mask.rights
	}
	return e.rights
}

// file is a path with its lists. Only a directory can have defaults.
type file struct {
	path             string
	info             fs.FileInfo
	access, defaults list
}

// readTree reads a path and, if recursive, all under it. As with setfacl, links below the path are passed over.
func readTree(path string, recursive bool) ([]file, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	found := []hostfs.Entry{{Path: path, Info: info}}
	if recursive && info.IsDir() {
		below, err := hostfs.Walk(path, -1)
		if err != nil {
			return nil, err
		}
		found = append(found, below...)
	}
	var files []file
	for _, each := range found {
		if hostfs.IsLink(each.Info) {
			continue
		}
		read, err := readFile(each.Path, each.Info)
		if errors.Is(err, fs.ErrNotExist) && each.Path != path {
			continue
		} else if err != nil {
			return nil, err
		}
		files = append(files, read)
	}
	return files, nil
}

func readFile(path string, info fs.FileInfo) (f file, err error) {
	f = file{path: path, info: info}
	f.access, err = readList(path, "system.posix_acl_access")
	if err == nil && info.IsDir() {
		f.defaults, err = readList(path, "system.posix_acl_default")
	}
	if mode := int(info.Mode().Perm()); f.access == nil {
		f.access = list{{tagOwner, noID, mode >> 6}, {tagOwningGroup, noID, mode >> 3 & 7}, {tagOther, noID, mode & 7}}
	}
	return f, err
}

// readList decodes an extended attribute: a version of four bytes, and then eight for each entry.
func readList(path, attribute string) (l list, _ error) {
	size, err := unix.Getxattr(path, attribute, nil)
	raw := make([]byte, max(size, 0))
	if err == nil {
		size, err = unix.Getxattr(path, attribute, raw)
	}
	if errors.Is(err, unix.ENODATA) || errors.Is(err, unix.ENOTSUP) {
		return nil, nil
	} else if err != nil {
		return nil, &fs.PathError{Op: "read the ACL of", Path: path, Err: err}
	}
	order := binary.LittleEndian
	for at := 4; at+8 <= min(size, len(raw)); at += 8 {
		e := entry{tag: int(order.Uint16(raw[at:])), id: noID, rights: int(order.Uint16(raw[at+2:]))}
		if e.tag == tagUser || e.tag == tagGroup {
			e.id = int(order.Uint32(raw[at+4:]))
		}
		l = append(l, e)
	}
	return l, nil
}
