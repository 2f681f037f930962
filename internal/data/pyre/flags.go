package pyre

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dlclark/regexp2"

	"github.com/brine-sh/brine/internal/data/value"
)

// Flags are re's flags, with Python's numbers.
type Flags int

// The flags. Locale and Unicode are accepted and change nothing.
const (
	IgnoreCase Flags = 2
	Locale     Flags = 4
	Multiline  Flags = 8
	DotAll     Flags = 16
	Unicode    Flags = 32
	Verbose    Flags = 64
	ASCII      Flags = 256
)

// ParseFlags reads a number, a name such as "MULTILINE" or "i", or a list of these. None means no flags.
func ParseFlags(v any) (Flags, error) {
	var flags Flags
	for _, item := range value.Listify(v) {
		name := value.Str(item)
		if number, err := strconv.Atoi(name); err == nil && number >= 0 {
			flags |= Flags(number)
			continue
		}
		flag := flagNamed(name)
		if flag == 0 {
			return 0, fmt.Errorf("'%s' is not a regular expression flag", name)
		}
		flags |= flag
	}
	return flags, nil
}

func flagNamed(name string) Flags {
	switch strings.ToUpper(name) {
	case "I", "IGNORECASE":
		return IgnoreCase
	case "L", "LOCALE":
		return Locale
	case "M", "MULTILINE":
		return Multiline
	case "S", "DOTALL":
		return DotAll
	case "U", "UNICODE":
		return Unicode
	case "X", "VERBOSE":
		return Verbose
	case "A", "ASCII":
		return ASCII
	}
	return 0
}

// options returns the flags that the engine applies; the translation has applied the others.
func (f Flags) options() regexp2.RegexOptions {
	var options regexp2.RegexOptions
	if f&IgnoreCase != 0 {
		options |= regexp2.IgnoreCase
	}
	if f&Multiline != 0 {
		options |= regexp2.Multiline
	}
	if f&DotAll != 0 {
		options |= regexp2.Singleline
	}
	return options
}

// letters spells the same flags for an inline group.
func (f Flags) letters() string {
	var letters string
	for _, letter := range []string{"i", "m", "s"} {
		if f&flagNamed(letter) != 0 {
			letters += letter
		}
	}
	return letters
}
