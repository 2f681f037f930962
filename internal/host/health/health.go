// Package health records how a host's engines and returners fare. They have no caller to tell, so their states go into
// a file, from which doctor and the status functions read them.
package health

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

// Engine is the Kind of an engine, and Returner that of a job's returner. A server's returners go by their setting.
const Engine, Returner = "engine", "returner"

// The states of an Entry.
const (
	Working = "working"
	Failing = "failing"
	// Standby means that another server has the work.
	Standby = "standby"
)

// mostEntries bounds the file, since callers choose the names of returners.
const mostEntries = 200

// Entry is the state of one engine or returner.
type Entry struct {
	Kind, Name, State string
	// Cause says why it is failing.
	Cause string
	Since time.Time
}

// Board holds the entries of a running server or agent. A nil Board keeps nothing.
type Board struct {
	path    string
	secrets *secret.Set
	log     *slog.Logger

	mu      sync.Mutex
	entries []Entry
}

func pathIn(dataDir string) string { return filepath.Join(dataDir, "health.json") }

// NewBoard returns an empty board. It leaves the file alone, which may be a running process's.
func NewBoard(dataDir string, secrets *secret.Set, log *slog.Logger) *Board {
	return &Board{path: pathIn(dataDir), secrets: secrets, log: log}
}

// Clear forgets everything, as is due when the host starts and when it stops.
func (b *Board) Clear() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.entries = nil
	_ = os.Remove(b.path)
}

// Set records a state, with its cause if it is Failing. An empty state removes the entry.
func (b *Board) Set(kind, name, state string, cause error) {
	if b == nil {
		return
	}
	entry := Entry{Kind: kind, Name: name, State: state, Since: time.Now()}
	if cause != nil {
		entry.Cause = fmt.Sprintf("%.4000s", b.secrets.Value(cause.Error()))
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if at := slices.IndexFunc(b.entries, func(e Entry) bool { return e.Kind == kind && e.Name == name }); at >= 0 {
		if old := b.entries[at]; old.State == state && old.Cause == entry.Cause {
			return
		} else if old.State == state {
			entry.Since = old.Since
		}
		b.entries = slices.Delete(b.entries, at, at+1)
	}
	if state != "" && len(b.entries) < mostEntries {
		b.entries = append(b.entries, entry)
	}
	encoded, _ := json.Marshal(b.entries) // Text and times always encode.
	if err := atomicfile.Write(b.path, encoded, 0o600); err != nil {
		b.log.Warn("the state of engines and returners cannot be recorded", "error", err)
	}
}

// Read returns the entries of the server or agent whose data is in dataDir.
func Read(dataDir string) (entries []Entry, err error) {
	encoded, err := os.ReadFile(pathIn(dataDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil {
		err = json.Unmarshal(encoded, &entries)
	}
	return entries, err
}
