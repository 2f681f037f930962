package pause

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

const (
	lockName = "lock"
	// A run's marks outlast it, since its job may have more runs, and none of them may have begun yet.
	markLife = 30 * 24 * time.Hour
)

// Folder has a file of marks for each job, which an agent and any salt-call beside it share. A run that waits has a
// named pipe there too, by which an edit wakes it.
type Folder string

// FolderIn returns the folder of the agent whose data is in dataDir.
func FolderIn(dataDir string) Folder { return Folder(filepath.Join(dataDir, "pauses")) }

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// Read returns nil for a job that has no marks.
func (f Folder) Read(jid string) (marks Marks, _ error) {
	if !isJID(jid) {
		return nil, nil
	}
	text, err := os.ReadFile(f.path(jid))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, &marks)
	return marks, err
}

// Edit changes a job's marks, and wakes its runs.
func (f Folder) Edit(jid string, change func(Marks)) error {
	unlock, err := atomicfile.Lock(f.path(lockName))
	if err != nil {
		return err
	}
	defer unlock()
	marks, err := f.Read(jid)
	if err != nil {
		return err
	} else if marks == nil {
		marks = Marks{}
	}
	change(marks)
	text, err := json.Marshal(marks)
	if err == nil {
		err = atomicfile.Write(f.path(jid), text, 0o600)
	}
	if err != nil {
		return err
	}
	return f.wakeAndTidy(jid)
}

func (f Folder) wakeAndTidy(jid string) error {
	entries, err := os.ReadDir(string(f))
	for _, entry := range entries {
		path := f.path(entry.Name())
		if strings.HasPrefix(entry.Name(), jid+".") {
			// This fails for a pipe whose run has died, and the write for one that has been woken already.
			if pipe, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0); err == nil {
				_, _ = syscall.Write(pipe, []byte{0})
				_ = syscall.Close(pipe)
			}
		} else if info, err := entry.Info(); err == nil && entry.Name() != lockName &&
			time.Since(info.ModTime()) > markLife {
			_ = os.Remove(path)
		}
	}
	return err
}

// Await returns once a state may start, or tells that its run is killed. It returns at once if ctx has ended.
func (f Folder) Await(ctx context.Context, jid, id string) (killed bool, _ error) {
	var pipe *os.File
	for began := time.Now(); ctx.Err() == nil; {
		marks, err := f.Read(jid)
		key, mark := marks.For(id)
		switch {
		case err != nil || key == "":
			return false, err
		case mark.Kill:
			// That also ends a run which this one is nested in.
			return true, f.Edit(jid, func(m Marks) { m.Kill(Next) })
		case mark.Duration > 0 && time.Since(began) >= mark.Duration:
			err = f.Edit(jid, func(m Marks) {
				if m[key] == mark {
					delete(m, key)
				}
			})
		case pipe == nil:
			// The marks are read again before the first wait, so that no edit is missed.
			var remove func()
			if pipe, remove, err = f.listen(ctx, jid); err == nil {
				defer remove()
			}
		default:
			err = sleep(pipe, began, mark.Duration)
		}
		if err != nil && ctx.Err() == nil {
			return false, err
		}
	}
	return false, nil
}

// listen makes a pipe, which is closed when ctx ends.
func (f Folder) listen(ctx context.Context, jid string) (pipe *os.File, remove func(), err error) {
	path := f.path(jid + "." + rand.Text())
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, nil, &fs.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	// Being its writer too, the run never reads an end of file.
	if pipe, err = os.OpenFile(path, os.O_RDWR, 0); err != nil {
		return nil, nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = pipe.Close() })
	return pipe, func() {
		stop()
		_ = pipe.Close()
		_ = os.Remove(path)
	}, nil
}

func sleep(pipe *os.File, since time.Time, duration time.Duration) error {
	var deadline time.Time
	if duration > 0 {
		deadline = since.Add(duration)
	}
	if err := pipe.SetReadDeadline(deadline); err != nil {
		return err
	}
	if _, err := pipe.Read(make([]byte, 64)); !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	return nil
}
