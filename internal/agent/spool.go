package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/sys/atomicfile"
	"github.com/brine-sh/brine/internal/wire"
)

// spool holds salt-call's events while the server is away, a file each, named so that they sort by age. The agent
// or the next salt-call sends them. If both do, the server knows an event by its ID.
type spool struct{ dir string }

type spooled struct {
	At    time.Time  `json:"at"`
	Event wire.Event `json:"event"`
}

const spoolSuffix = ".v1.json"

func spoolIn(dataDir string) spool { return spool{filepath.Join(dataDir, "spool")} }

func (s spool) add(event wire.Event, at time.Time) error {
	text, err := json.Marshal(spooled{At: at, Event: event})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(s.dir, fmt.Sprintf("%020d-%s%s", at.UnixNano(), event.ID, spoolSuffix)),
		text, 0o600)
}

// drain hands over the events in order, and stops at the first that is not taken.
func (s spool) drain(log *slog.Logger, take func(wire.Event) error) error {
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(s.dir, entry.Name())
		if !strings.HasSuffix(path, spoolSuffix) {
			continue
		}
		text, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var found spooled
		if err == nil {
			err = json.Unmarshal(text, &found)
		}
		if err != nil {
			log.Error("set aside a spooled event that cannot be read", "file", path+".bad", "error", err)
			_ = os.Rename(path, path+".bad")
			continue
		}
		found.Event.Age = max(time.Since(found.At).Seconds(), 0)
		if err := take(found.Event); err != nil {
			return err
		}
		_ = os.Remove(path) // sending it again does no harm
	}
	return nil
}
