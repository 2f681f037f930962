package hostfs

import (
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// Mode is a permission mode as users write it: 644, "0644" or "0o644". The zero value is no mode at all.
type Mode struct {
	Bits int
	Set  bool
}

// ModeOf returns a file's mode.
func ModeOf(info fs.FileInfo) Mode { return Mode{Bits: int(Raw(info).Mode & 0o7777), Set: true} }

// UnmarshalValue implements decl.Unmarshaler.
func (m *Mode) UnmarshalValue(v any) error {
	text := strings.TrimPrefix(strings.Trim(value.Str(v), `"'`), "0o")
	if text == "" {
		return nil
	}
	bits, err := strconv.ParseUint(text, 8, 12)
	if err != nil {
		return fmt.Errorf("must be an octal mode such as 0644, not %.40s", value.Repr(v))
	}
	*m = Mode{Bits: int(bits), Set: true}
	return nil
}

func (m Mode) String() string { return fmt.Sprintf("%04o", m.Bits) }

// Or returns m, or else the other mode if m is not set.
func (m Mode) Or(other Mode) Mode {
	if m.Set {
		return m
	}
	return other
}

// ForDirs returns the mode for a file's new parents: whoever may use the file may enter them.
func (m Mode) ForDirs() Mode {
	m.Bits &= 0o777
	for _, class := range []int{0o700, 0o070, 0o007} {
		if m.Bits&class != 0 {
			m.Bits |= class & 0o111
		}
	}
	return m
}

// Umask returns the current umask. The system call for it would have to change it, under other jobs' feet.
func Umask() int {
	status, _ := os.ReadFile("/proc/thread-self/status")
	_, rest, _ := strings.Cut(string(status), "\nUmask:\t")
	digits, _, _ := strings.Cut(rest, "\n")
	mask, err := strconv.ParseUint(digits, 8, 9)
	if err != nil {
		return 0o022
	}
	return int(mask)
}
