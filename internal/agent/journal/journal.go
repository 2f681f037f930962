// Package journal keeps a small ordered map in an append-only, checksummed file.
//
// Put and Delete reach the system at once, so they outlive the process; Sync makes them outlive the machine, and
// callers that sync together share one fsync. When the disk refuses a write the map carries on in memory, and each
// Sync tries to write it out whole.
package journal

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
)

// slack is how much of the file may be dead records before it is worth rewriting.
const slack = 256 << 10

// Journal is an open journal. It is safe for concurrent use.
type Journal struct {
	path string
	lock *os.File

	syncing sync.Mutex // taken before mu
	synced  uint64

	mu      sync.Mutex
	file    *os.File
	size    int64
	live    int64
	changes uint64
	entries map[string]*entry
	behind  bool // the file lacks some change
	damaged int
}

type entry struct {
	order        uint64
	offset, size int64
	unwritten    []byte // the record, while the file lacks it
}

// Put stores a value, and moves its key to the end of the order.
func (j *Journal) Put(key string, value []byte) {
	encoded := record{op: opPut, key: key, value: value}.encode()
	j.mu.Lock()
	defer j.mu.Unlock()
	added := j.index(key, j.size, len(encoded))
	if !j.append(encoded) {
		added.unwritten = encoded
	}
}

// Delete removes keys.
func (j *Journal) Delete(keys ...string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	var encoded []byte
	for _, key := range keys {
		if j.forget(key) {
			encoded = append(encoded, record{op: opDelete, key: key}.encode()...)
		}
	}
	j.changes++
	// Truncating needs no free space, as rewriting does.
	if len(j.entries) == 0 && (j.size > slack || j.behind) && j.size >= int64(len(header)) {
		if j.file.Truncate(int64(len(header))) == nil {
			j.size = int64(len(header))
			return
		}
	}
	j.append(encoded)
}

// Get returns the value under key.
func (j *Journal) Get(key string) ([]byte, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	found := j.entries[key]
	if found == nil {
		return nil, fmt.Errorf("%s has no entry %s", j.path, key)
	}
	encoded, err := j.read(found)
	if err != nil {
		return nil, err
	}
	decoded, size := decode(encoded)
	if size == 0 {
		return nil, fmt.Errorf("the entry %s in %s is damaged", key, j.path)
	}
	return decoded.value, nil
}

// Keys lists the keys in the order in which they were last put.
func (j *Journal) Keys() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.keys()
}

// Damaged counts the bytes that Open skipped, as a torn write leaves them.
func (j *Journal) Damaged() int { return j.damaged }

// Sync returns once every earlier change is on the disk.
func (j *Journal) Sync() error {
	j.mu.Lock()
	wanted := j.changes
	j.mu.Unlock()

	j.syncing.Lock()
	defer j.syncing.Unlock()
	if j.synced >= wanted {
		return nil
	}
	covered, err := j.flush()
	if err == nil {
		j.synced = covered
	}
	return err
}

// SyncIfNeeded is Sync if the file has refused a write or is mostly dead records, and otherwise does nothing.
func (j *Journal) SyncIfNeeded() error {
	j.mu.Lock()
	needed := j.needsRewriting()
	j.mu.Unlock()
	if needed {
		return j.Sync()
	}
	return nil
}

func (j *Journal) needsRewriting() bool { return j.behind || j.size > 2*j.live+slack }

// Close syncs the journal, and lets another process open it.
func (j *Journal) Close() error {
	err := j.Sync()
	j.mu.Lock()
	defer j.mu.Unlock()
	_ = j.file.Close()
	_ = j.lock.Close()
	j.file = nil
	return err
}

func (j *Journal) flush() (covered uint64, err error) {
	j.mu.Lock()
	covered = j.changes
	if j.file != nil && j.needsRewriting() {
		if err := j.rewrite(); err == nil || j.behind {
			j.mu.Unlock()
			return covered, err
		}
	}
	file := j.file
	j.mu.Unlock()

	if err = file.Sync(); err != nil {
		// After a failed fsync the next one may succeed without writing anything.
		j.mu.Lock()
		j.behind = true
		j.mu.Unlock()
	}
	return covered, err
}

func (j *Journal) append(encoded []byte) bool {
	if !j.behind {
		if _, err := j.file.WriteAt(encoded, j.size); err == nil {
			j.size += int64(len(encoded))
			return true
		}
	}
	j.behind = true
	return false
}

func (j *Journal) read(e *entry) ([]byte, error) {
	if e.unwritten != nil {
		return e.unwritten, nil
	}
	encoded := make([]byte, e.size)
	_, err := j.file.ReadAt(encoded, e.offset)
	return encoded, err
}

func (j *Journal) index(key string, offset int64, size int) *entry {
	j.forget(key)
	j.changes++
	added := &entry{order: j.changes, offset: offset, size: int64(size)}
	j.entries[key] = added
	j.live += added.size
	return added
}

func (j *Journal) forget(key string) bool {
	old := j.entries[key]
	if old != nil {
		j.live -= old.size
		delete(j.entries, key)
	}
	return old != nil
}

func (j *Journal) keys() []string {
	return slices.SortedFunc(maps.Keys(j.entries), func(a, b string) int {
		return cmp.Compare(j.entries[a].order, j.entries[b].order)
	})
}
