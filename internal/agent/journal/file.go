package journal

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

// ErrInUse means that another process has the journal open.
var ErrInUse = errors.New("another agent is already running there")

// Open opens or creates the journal in dir. Records that a crash tore are skipped.
func Open(dir string) (*Journal, error) {
	lock, err := lockDir(dir)
	if err != nil {
		return nil, err
	}
	j := &Journal{path: filepath.Join(dir, "journal"), lock: lock, entries: map[string]*entry{}}
	if j.file, err = os.OpenFile(j.path, os.O_RDWR|os.O_CREATE, 0o600); err == nil {
		err = j.load()
	}
	if err != nil {
		_ = j.file.Close()
		_ = lock.Close()
		return nil, err
	}
	return j, nil
}

func lockDir(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if taken, err := atomicfile.TryFlock(lock, syscall.LOCK_EX); !taken {
		_ = lock.Close()
		return nil, fmt.Errorf("cannot lock %s: %w", dir, cmp.Or(err, ErrInUse))
	}
	return lock, nil
}

func (j *Journal) load() error {
	data, err := io.ReadAll(j.file)
	if err != nil {
		return err
	}
	offset := len(header)
	if !bytes.HasPrefix(data, []byte(header)) {
		if line, _, whole := bytes.Cut(data, []byte("\n")); whole && bytes.HasPrefix(line, []byte(headerPrefix)) {
			return fmt.Errorf("%s is from a newer brine: it begins %.40q", j.path, line)
		}
		offset, j.behind = 0, true
	}
	for offset < len(data) {
		decoded, size := decode(data[offset:])
		switch {
		case size == 0:
			size = nextMarker(data[offset:])
			j.damaged += size
			j.behind = true
		case decoded.op == opPut:
			j.index(decoded.key, int64(offset), size)
		default:
			j.forget(decoded.key)
		}
		offset += size
	}
	j.size = int64(len(data))
	if j.behind {
		j.changes++
		_ = j.rewrite() // Sync tries again, and reports why not
	}
	return nil
}

// rewrite replaces the file by one that holds just the live entries.
func (j *Journal) rewrite() error {
	next, err := os.OpenFile(j.path+".new", os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	keys := j.keys()
	if err = j.copyTo(next, keys); err == nil {
		err = os.Rename(next.Name(), j.path)
	}
	if err != nil {
		_ = next.Close()
		_ = os.Remove(next.Name())
		return err
	}
	_ = j.file.Close()
	j.file, j.size = next, int64(len(header))
	for _, key := range keys {
		moved := j.entries[key]
		moved.offset, moved.unwritten = j.size, nil
		j.size += moved.size
	}
	err = j.lock.Sync() // the folder, which holds the rename
	j.behind = err != nil
	return err
}

func (j *Journal) copyTo(file *os.File, keys []string) error {
	out := bufio.NewWriter(file)
	_, _ = out.WriteString(header) // Flush reports a failed write
	for _, key := range keys {
		encoded, err := j.read(j.entries[key])
		if err != nil {
			return err
		}
		_, _ = out.Write(encoded)
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return file.Sync()
}
