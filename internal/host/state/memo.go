package state

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

// Memo holds the settings that a state last applied. It is for those that the host cannot tell from its own defaults,
// so that a state still notices when one is taken out.
type Memo struct {
	// Settings is empty until the state's first real run.
	Settings []string
	path     string
	dryRun   bool
}

// Memo reads this state's memo on one thing. Each ID has its own, so two states of one thing do not undo each other.
func (s *Step) Memo(kind, name string) (Memo, error) {
	key := sha256.Sum256([]byte(s.ID + "\x00" + name))
	memo := Memo{path: filepath.Join(s.Host.DataDir, "applied", kind, hex.EncodeToString(key[:])), dryRun: s.DryRun()}
	content, err := os.ReadFile(memo.path)
	if errors.Is(err, fs.ErrNotExist) {
		return memo, nil
	}
	memo.Settings = strings.FieldsFunc(string(content), func(r rune) bool { return r == 0 })
	return memo, err
}

// Dropped lists the settings that are no longer declared.
func (m Memo) Dropped(declared []string) []string {
	return slices.DeleteFunc(slices.Clone(m.Settings), func(old string) bool { return slices.Contains(declared, old) })
}

// Keep saves the settings that the host now has, unless this is a dry run. They must hold no secret.
func (m Memo) Keep(settings []string) error {
	if m.dryRun || slices.Equal(m.Settings, settings) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(m.path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(m.path, []byte(strings.Join(settings, "\x00")), 0o600)
}
