package beacon

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// mostChanges bounds what one check reports. Past it, as past the kernel's own limit, IN_Q_OVERFLOW is reported.
const mostChanges = 16384

// inotify reads the kernel's queue directly, since fsnotify has no names for most of Salt's masks.
type inotify struct {
	rules    []*rule
	coalesce bool

	fd      int // 0 until the first collection
	watches map[int32][]watch
	keep    bool
	changes []change
	lost    bool
	fault   error
}

type watch struct {
	rule *rule
	path string
}

type change struct {
	watched, path string
	mask          uint32
}

func newInotify(settings []any) (Beacon, error) {
	all := merged(settings)
	if all.GetDict("files") == nil {
		return nil, errors.New("it needs files, as a mapping by path")
	}
	beacon := &inotify{coalesce: value.Truth(all.Get("coalesce")), watches: map[int32][]watch{}}
	for path, written := range all.GetDict("files").All() {
		parsed, err := parseRule(value.Str(path), written)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", value.Str(path), err)
		}
		beacon.rules = append(beacon.rules, parsed)
	}
	return beacon, nil
}

func (n *inotify) Close() error {
	if n.fd == 0 {
		return nil
	}
	return unix.Close(n.fd)
}

func (n *inotify) Check(*module.Call) (readings []Reading, _ error) {
	if n.lost {
		for _, r := range n.rules {
			n.changes = append(n.changes, change{r.path, r.path, unix.IN_Q_OVERFLOW})
		}
	}
	seen := map[change]bool{}
	for _, c := range n.changes {
		if !n.coalesce || !seen[c] {
			readings = append(readings, Reading{
				Tag: c.watched, Data: value.DictOf("path", c.path, "change", changeName(c.mask)), Change: true,
			})
		}
		seen[c] = true
	}
	n.changes, n.lost = nil, false
	return readings, nil
}

func (n *inotify) collect(keep bool) error {
	n.keep, n.fault = keep, nil
	if n.fd == 0 {
		fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
		if err != nil {
			return fmt.Errorf("cannot use inotify (see fs.inotify.max_user_instances): %w", err)
		}
		n.fd, n.keep = fd, false // what is there at the start is no news
	}
	n.drain()
	for _, r := range n.rules {
		n.followRoot(r)
	}
	return n.fault
}

// drain reads what is queued, but no more than a queue's worth, so that a busy file cannot hold it for ever.
func (n *inotify) drain() {
	var buffer [4096]byte
	for count := 0; count <= mostChanges; {
		size, err := unix.Read(n.fd, buffer[:])
		if err != nil || size <= 0 {
			return
		}
		for rest := buffer[:size]; len(rest) >= unix.SizeofInotifyEvent; count++ {
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(rest[12:]))
			name := strings.TrimRight(string(rest[unix.SizeofInotifyEvent:end]), "\x00")
			n.handle(int32(binary.NativeEndian.Uint32(rest)), binary.NativeEndian.Uint32(rest[4:]), name)
			rest = rest[end:]
		}
	}
}

func (n *inotify) handle(id int32, mask uint32, name string) {
	if mask&unix.IN_Q_OVERFLOW != 0 {
		n.lost = n.lost || n.keep
		for _, r := range n.rules {
			if r.recurse && r.autoAdd {
				n.addBelow(r, r.path, false)
			}
		}
		return
	}
	for _, w := range slices.Clone(n.watches[id]) {
		path, r := filepath.Join(w.path, name), w.rule
		isDir := mask&unix.IN_ISDIR != 0
		switch {
		case mask&(r.mask|unix.IN_UNMOUNT) != 0:
			n.note(r, w.path, path, mask)
		case mask == unix.IN_MOVED_TO:
			// To its readers, a file that was replaced by a rename has been modified.
			n.note(r, w.path, path, r.firstOf(unix.IN_MODIFY, unix.IN_CLOSE_WRITE, unix.IN_CREATE))
		}
		switch {
		case isDir && mask&unix.IN_MOVED_FROM != 0:
			n.forget(r, path)
		case isDir && mask&(unix.IN_CREATE|unix.IN_MOVED_TO) != 0 && r.autoAdd && !r.excluded(path):
			n.add(r, path)
			n.addBelow(r, path, true)
		}
	}
	if mask&unix.IN_IGNORED != 0 {
		delete(n.watches, id)
	}
}

func (n *inotify) note(r *rule, watched, path string, mask uint32) {
	switch {
	case !n.keep || mask == 0 || r.spent || r.excluded(path):
	case len(n.changes) >= mostChanges:
		n.lost = true
	default:
		n.changes = append(n.changes, change{watched, path, mask})
		r.spent = r.mask&unix.IN_ONESHOT != 0
	}
}

// followRoot keeps a rule on whatever its path names now. The kernel watches an inode, and answers with another
// watch once an editor has put another file there.
func (n *inotify) followRoot(r *rule) {
	before := r.root
	if r.root = n.ask(r, r.path); r.root == before {
		return
	}
	n.forget(r, r.path)
	if r.root == 0 {
		// Salt reports IN_IGNORED whatever the mask, and reactors restore deleted files on it.
		if r.mask&unix.IN_DELETE != 0 {
			n.note(r, r.path, r.path, unix.IN_DELETE)
		} else if r.firstOf(unix.IN_DELETE_SELF, unix.IN_IGNORED) == 0 {
			n.note(r, r.path, r.path, unix.IN_IGNORED)
		}
		return
	}
	r.root = n.add(r, r.path)
	if r.recurse {
		n.addBelow(r, r.path, false)
	}
	news := r.firstOf(unix.IN_MODIFY, unix.IN_CLOSE_WRITE, unix.IN_MOVED_TO, unix.IN_CREATE)
	if before == 0 && r.mask&unix.IN_CREATE != 0 {
		news = unix.IN_CREATE
	}
	n.note(r, r.path, r.path, news)
}

// ask returns the kernel's watch for a path, or 0.
func (n *inotify) ask(r *rule, path string) int32 {
	id, err := unix.InotifyAddWatch(n.fd, path, r.kernelMask())
	switch {
	case err == nil:
		return int32(id)
	case errors.Is(err, unix.ENOSPC):
		n.fault = fmt.Errorf("cannot watch %s: fs.inotify.max_user_watches is reached", path)
	case !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ENOTDIR):
		n.fault = fmt.Errorf("cannot watch %s: %w", path, err)
	}
	return 0
}

func (n *inotify) add(r *rule, path string) int32 {
	id := n.ask(r, path)
	if id != 0 {
		others := slices.DeleteFunc(n.watches[id], func(w watch) bool { return w.rule == r })
		n.watches[id] = append(others, watch{r, path})
	}
	return id
}

// addBelow watches the folders under dir. In a new folder, what was made before its watch is reported as created.
func (n *inotify) addBelow(r *rule, dir string, isNew bool) {
	entries, _ := os.ReadDir(dir) // it may be a file, or gone
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if isNew && !entry.IsDir() {
			n.note(r, dir, path, r.firstOf(unix.IN_CREATE, unix.IN_CLOSE_WRITE, unix.IN_MODIFY))
		} else if isNew && r.mask&unix.IN_CREATE != 0 {
			n.note(r, dir, path, unix.IN_CREATE|unix.IN_ISDIR)
		}
		if entry.IsDir() && !r.excluded(path) {
			n.add(r, path)
			n.addBelow(r, path, isNew)
		}
	}
}

// forget drops a rule's watches at and under a path.
func (n *inotify) forget(r *rule, path string) {
	for _, id := range slices.Collect(maps.Keys(n.watches)) {
		n.watches[id] = slices.DeleteFunc(n.watches[id], func(w watch) bool {
			return w.rule == r && strings.HasPrefix(w.path+"/", strings.TrimSuffix(path, "/")+"/")
		})
		if len(n.watches[id]) == 0 {
			delete(n.watches, id)
			_, _ = unix.InotifyRmWatch(n.fd, uint32(id)) // the kernel may have dropped it already
		}
	}
}
