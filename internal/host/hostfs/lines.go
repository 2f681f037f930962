package hostfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/brine-sh/brine/internal/data/charset"
)

// ReadLines returns a system file's lines without their ends. A missing file has none.
func ReadLines(path string) (lines []string, err error) {
	content, err := charset.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range strings.Lines(content) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines, err
}

// WriteLines is Rewrite for lines, and makes the directory if need be. A file that is a mount point, as /etc/hosts is
// in a container, cannot be replaced, and is written in place.
func WriteLines(path string, lines []string) error { return replaceLines(path, lines, Perms{}) }

// WriteSecretLines is WriteLines for lines with a password, which only the file's owner and group may then read.
func WriteSecretLines(path string, lines []string) error {
	mode := Mode{Bits: 0o640, Set: true}
	if info, err := os.Stat(path); err == nil {
		mode.Bits = ModeOf(info).Bits &^ 0o007
	}
	return replaceLines(path, lines, Perms{Mode: mode})
}

func replaceLines(path string, lines []string, perms Perms) error {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line + "\n")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	err := Replace(Realpath(path), strings.NewReader(text.String()), perms)
	if errors.Is(err, syscall.EBUSY) {
		return os.WriteFile(path, []byte(text.String()), 0o644)
	}
	return err
}
