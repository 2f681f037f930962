// Package hostfs inspects and changes the host's own files for the states and functions that manage them: paths,
// owners and modes, replacement, copies and diffs.
package hostfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
)

// ExpandUser replaces a leading ~ or ~name with that user's home, if there is one.
func ExpandUser(path string) string {
	if !strings.HasPrefix(path, "~") {
		return path
	}
	name, _, _ := strings.Cut(path[1:], "/")
	home := os.Getenv("HOME")
	if name != "" || home == "" {
		account, err := user.Current()
		if name != "" {
			account, err = user.Lookup(name)
		}
		if err != nil {
			return path
		}
		home = account.HomeDir
	}
	if expanded := strings.TrimRight(home, "/") + path[1+len(name):]; expanded != "" {
		return expanded
	}
	return "/"
}

// Absolute expands a path that a user gave, and refuses a relative one.
func Absolute(path string) (string, error) {
	if path = ExpandUser(path); !filepath.IsAbs(path) {
		return "", fmt.Errorf("'%s' is not an absolute path", path)
	}
	return path, nil
}

// Stat describes a path, or what it leads to if follow is set. It returns nil if nothing is there; a path that cannot
// be examined is an error, never taken for a missing one.
func Stat(path string, follow bool) (fs.FileInfo, error) {
	stat := os.Lstat
	if follow {
		stat = os.Stat
	}
	info, err := stat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return info, err
}

// Raw returns the kernel's own description of a file.
func Raw(info fs.FileInfo) *syscall.Stat_t { return info.Sys().(*syscall.Stat_t) }

// Exists tells whether path leads to anything.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// IsDir tells whether path leads to a directory.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsFile tells whether path leads to a regular file.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// IsLink tells whether info, which may be nil, describes a symbolic link.
func IsLink(info fs.FileInfo) bool { return info != nil && info.Mode()&fs.ModeSymlink != 0 }

// Within tells whether path is dir or lies under it, going by the names alone.
func Within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

const maxLinks = 40

// Realpath resolves every link in path, as far as it exists. A dangling link gives the path that it names.
func Realpath(path string) string {
	if !filepath.IsAbs(path) {
		if dir, err := os.Getwd(); err == nil {
			path = dir + "/" + path
		}
	}
	resolved, rest, links := "/", path, 0
	for rest != "" {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(resolved, name)
		target, err := os.Readlink(next)
		if err != nil || links == maxLinks {
			resolved = next
			continue
		}
		links, rest = links+1, target+"/"+rest
		if filepath.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved
}

// Entry is something found under a directory.
type Entry struct {
	Path string
	// Info describes the entry itself, not what a link leads to.
	Info fs.FileInfo
}

// Walk lists what lies under root, parents first and in name order, without following links below root. A depth of 1
// gives root's own entries, and 0 or less everything. A missing root is empty.
func Walk(root string, depth int) ([]Entry, error) {
	children, err := os.ReadDir(root)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, child := range children {
		path := filepath.Join(root, child.Name())
		info, err := Stat(path, false)
		if err != nil {
			return nil, err
		} else if info == nil {
			continue
		}
		entries = append(entries, Entry{path, info})
		if info.IsDir() && depth != 1 {
			below, err := Walk(path, depth-1)
			if err != nil {
				return nil, err
			}
			entries = append(entries, below...)
		}
	}
	return entries, nil
}

// Remove deletes a file, a link or a whole tree. It refuses the root directory, however that is spelled.
func Remove(path string) error {
	path = strings.TrimRight(path, "/")
	if dir, name := filepath.Split(path); path == "" || filepath.Join(Realpath(dir), name) == "/" {
		return errors.New(`refusing to remove "/"`)
	}
	return os.RemoveAll(path)
}
