// Package archive has the archive.extracted state and the archive functions. It reads the formats itself, and writes
// through an os.Root, so that no member can land outside the target.
package archive

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/glob"
)

// member is one entry of an archive.
type member struct {
	// raw is its name in the archive, and name that name after stripping. A directory's ends in a slash.
	raw, name string
	// mode has the type. Its permissions count only if hasPerms is set.
	mode     fs.FileMode
	hasPerms bool
	modified time.Time
	// link is what a symbolic link points to, or if hard is set, the member that this one duplicates.
	link string
	hard bool
	// copied makes such a duplicate a file of its own.
	copied bool
	// owner is nil if the format has none.
	owner  *owner
	device uint64
	open   func() (io.ReadCloser, error)
}

type owner struct {
	user, group string
	uid, gid    int
}

// path returns where the member goes, relative to the target. A leading slash is dropped, as tar does.
func (m member) path() string { return localPath(m.name) }

func localPath(name string) string { return path.Clean("./" + name) }

// archive is a file to read, and the part of it that counts.
type archive struct {
	path, format, password string
	strip                  int
	exclude                []string
}

func guessFormat(name string) (string, error) {
	name = strings.ToLower(name)
	for _, suffix := range []string{
		"tar", "tar.gz", "tgz", "tar.bz2", "tbz2", "tbz", "tar.xz", "txz", "tar.lzma", "tlz", "tar.zst", "tzst",
	} {
		if strings.HasSuffix(name, "."+suffix) {
			return "tar", nil
		}
	}
	if suffix := path.Ext(name); suffix == ".zip" || suffix == ".rar" {
		return suffix[1:], nil
	}
	return "", fmt.Errorf("cannot tell the format of '%s' from its name; set archive_format to tar, zip or rar",
		path.Base(name))
}

func chooseFormat(given, name string) (format string, err error) {
	if format = strings.ToLower(given); format == "" {
		format, err = guessFormat(name)
	}
	if err == nil && format != "tar" && format != "zip" && format != "rar" {
		err = fmt.Errorf("brine reads tar, zip and rar archives, not '%s'", format)
	}
	return format, err
}

// each visits the members that count, in order. A member can be opened only during its visit.
func (a archive) each(ctx context.Context, visit func(member) error) error {
	read := map[string]func(func(member) error) error{"tar": a.readTar, "zip": a.readZip, "rar": a.readRar}[a.format]
	return read(func(m member) error {
		if m.name = a.stripped(m.raw); m.name == "" || a.excludes(m.raw) || ctx.Err() != nil {
			return ctx.Err()
		}
		if m.hard {
			m.link = localPath(a.stripped(m.link))
		}
		return visit(m)
	})
}

func (a archive) stripped(name string) string {
	for range a.strip {
		_, name, _ = strings.Cut(strings.TrimLeft(name, "/"), "/")
		if name == "" {
			break
		}
	}
	return name
}

// excludes matches as tar does: a pattern may match any run of a name's parts. Otherwise it must match the whole name.
func (a archive) excludes(name string) bool {
	return slices.ContainsFunc(a.exclude, func(pattern string) bool {
		if a.format != "tar" {
			return name == pattern || glob.Match(pattern, name)
		}
		pattern = strings.TrimSuffix(pattern, "/")
		return glob.Match("*/"+pattern+"/*", "/"+name+"/")
	})
}

// list reads the whole archive, which shows that it is intact as far as its format can tell without extracting.
func (a archive) list(ctx context.Context) (members []member, err error) {
	err = a.each(ctx, func(m member) error {
		m.open = nil
		members = append(members, m)
		return nil
	})
	return members, err
}

// confine refuses members that name a place outside the target, before anything is written.
func confine(members []member) error {
	links := map[string]bool{}
	for _, m := range members {
		if m.mode&fs.ModeSymlink != 0 || m.hard && links[m.link] {
			links[m.path()] = true
		}
	}
	for _, m := range members {
		if slices.Contains(strings.Split(m.name, "/"), "..") || m.hard && !filepath.IsLocal(m.link) ||
			m.path() == "." && !m.mode.IsDir() {
			return fmt.Errorf("the archive's member '%s' leads outside the target directory", m.raw)
		}
		if link := ancestorIn(links, m.path()); link != "" {
			return fmt.Errorf("the archive's member '%s' would be written through its link '%s'", m.raw, link)
		}
	}
	return nil
}

func ancestorIn(set map[string]bool, name string) string {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if set[dir] {
			return dir
		}
	}
	return ""
}

// listing is an archive's names by type, as archive.list gives them.
type listing struct {
	dirs, files, links []string
}

func listingOf(members []member) listing {
	var l listing
	for _, m := range members {
		switch {
		case m.mode.IsDir():
			l.dirs = append(l.dirs, m.name)
		case m.mode&fs.ModeSymlink != 0:
			l.links = append(l.links, m.name)
		default:
			l.files = append(l.files, m.name)
		}
		// A zip, which has no owners, often has no entries for its directories either.
		if dir, _ := path.Split(m.name); m.owner == nil && dir != "" {
			l.dirs = append(l.dirs, dir)
		}
	}
	for _, names := range []*[]string{&l.dirs, &l.files, &l.links} {
		*names = slices.Compact(slices.Sorted(slices.Values(*names)))
	}
	return l
}

func (l listing) topDirs() (tops []string) {
	for _, dir := range l.dirs {
		tops = append(tops, dir[:strings.IndexByte(dir, '/')+1])
	}
	return slices.Compact(tops)
}

func topLevel(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.Contains(name, "/") })
}
