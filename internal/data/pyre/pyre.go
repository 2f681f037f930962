// Package pyre is Python's re module: its pattern syntax, group numbering and replacement templates. Patterns are
// translated for regexp2, a backtracking engine, so every operation has a time limit and can fail.
//
// Offsets count bytes. Bytes that are not UTF-8 match only wildcards, and pass through unchanged.
package pyre

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2"
)

// TimeLimit bounds one search for a match.
const TimeLimit = 10 * time.Second

// ErrTimeout reports a search that ran past TimeLimit.
var ErrTimeout = errors.New("matching took too long")

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	pattern string
	groups  int
	names   []string

	anywhere *regexp2.Regexp
	// The variants are compiled on first use. advancing refuses an empty match where the search starts.
	atStart, whole, advancing func() (*regexp2.Regexp, error)
}

type cacheKey struct {
	pattern string
	flags   Flags
}

const cacheSize = 512

var cache struct {
	sync.Mutex
	compiled map[cacheKey]*Regexp
}

// Compile is re.compile. Recent patterns are cached.
func Compile(pattern string, flags Flags) (*Regexp, error) {
	key := cacheKey{pattern, flags}
	cache.Lock()
	re := cache.compiled[key]
	cache.Unlock()
	if re != nil {
		return re, nil
	}
	re, err := compile(pattern, flags, TimeLimit)
	if err != nil {
		return nil, fmt.Errorf("bad regular expression '%.200s': %w", pattern, err)
	}
	cache.Lock()
	defer cache.Unlock()
	if cache.compiled == nil || len(cache.compiled) >= cacheSize {
		cache.compiled = map[cacheKey]*Regexp{}
	}
	cache.compiled[key] = re
	return re, nil
}

func compile(pattern string, flags Flags, limit time.Duration) (*Regexp, error) {
	translated, err := translate(pattern, flags)
	if err != nil {
		return nil, err
	}
	variant := func(before, after string) func() (*regexp2.Regexp, error) {
		return sync.OnceValues(func() (*regexp2.Regexp, error) {
			engine, err := regexp2.Compile(before+"(?:"+string(translated.out)+")"+after, translated.flags.options())
			if err != nil {
				// The engine's message goes on to quote the translation, which the user never wrote.
				cause, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "error parsing regexp: "), " in `")
				return nil, errors.New(cause)
			}
			engine.MatchTimeout = limit
			return engine, nil
		})
	}
	re := &Regexp{
		pattern: pattern, groups: len(translated.names) - 1, names: translated.names,
		atStart: variant(`\A`, ""), whole: variant(`\A`, `\z`), advancing: variant("", `(?!\G)`),
	}
	re.anywhere, err = variant("", "")()
	return re, err
}

// String returns the pattern as it was written.
func (re *Regexp) String() string { return re.pattern }

// NumGroups returns the number of capturing groups.
func (re *Regexp) NumGroups() int { return re.groups }

// GroupNames returns each group's name by number, or "" where it has none. It must not be changed.
func (re *Regexp) GroupNames() []string { return re.names }

// Escape is re.escape.
func Escape(text string) string {
	var escaped strings.Builder
	for i := range len(text) {
		if strings.IndexByte("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", text[i]) >= 0 {
			escaped.WriteByte('\\')
		}
		escaped.WriteByte(text[i])
	}
	return escaped.String()
}
