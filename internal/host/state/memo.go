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
// so that a state still notices when one is taken out. A memo that cannot be read or written only draws a warning,
// since the host may be right all the same.
type Memo struct {
	// Settings is empty until the state's first real run.
	Settings []string
	path     string
	step     *Step
}

// Memo reads this state's memo on one thing. Each ID of each SLS has its own, so that another state of the same thing,
// as from state.single, takes nothing out by declaring less.
func (s *Step) Memo(kind, name string) Memo {
	key := sha256.Sum256([]byte(s.SLS + "\x00" + s.ID + "\x00" + name))
	memo := Memo{path: filepath.Join(s.Host.DataDir, "applied", kind, hex.EncodeToString(key[:])), step: s}
	content, err := os.ReadFile(memo.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.Warn("A setting that was taken out may go unnoticed: " + err.Error())
	}
	memo.Settings = strings.FieldsFunc(string(content), func(r rune) bool { return r == 0 })
	return memo
}

// Dropped lists the settings that are no longer declared.
func (m Memo) Dropped(declared []string) []string {
	return slices.DeleteFunc(slices.Clone(m.Settings), func(old string) bool { return slices.Contains(declared, old) })
}

// Keep saves the settings that the host now has, unless this is a dry run. They must hold no secret.
func (m Memo) Keep(settings []string) {
	if m.step.DryRun() || slices.Equal(m.Settings, settings) {
		return
	}
	err := os.MkdirAll(filepath.Dir(m.path), 0o700)
	if err == nil {
		err = atomicfile.Write(m.path, []byte(strings.Join(settings, "\x00")), 0o600)
	}
	if err != nil {
		m.step.Warn("What this state applied could not be noted for its next run: " + err.Error())
	}
}
