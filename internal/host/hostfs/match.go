package hostfs

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/value"
)

// Patterns are an include_pat or exclude_pat: globs, or regular expressions after "E@".
type Patterns []string

// UnmarshalValue implements decl.Unmarshaler. False and empty text mean no patterns.
func (p *Patterns) UnmarshalValue(v any) error {
	if value.Truth(v) {
		*p = value.Strings(v)
	}
	return nil
}

// Selects applies patterns to a relative path. With none to include, everything is included.
func Selects(path string, include, exclude Patterns) (bool, error) {
	if excluded, err := matchesAny(path, exclude); excluded || err != nil {
		return false, err
	}
	if len(include) == 0 {
		return true, nil
	}
	return matchesAny(path, include)
}

func matchesAny(path string, patterns []string) (bool, error) {
	for _, pattern := range patterns {
		expression, isRegexp := strings.CutPrefix(pattern, "E@")
		if !isRegexp {
			if glob.Match(pattern, path) {
				return true, nil
			}
			continue
		}
		re, err := pyre.Compile(expression, 0)
		if err != nil {
			return false, err
		}
		if match, err := re.Search(path); match != nil || err != nil {
			return match != nil, err
		}
	}
	return false, nil
}

// Glob is Python's glob.glob: a wildcard does not match a leading dot, and a missing path gives nothing.
func Glob(pattern string) []string {
	dir, name := filepath.Split(pattern)
	if !glob.IsPattern(pattern) {
		if info, _ := Stat(pattern, false); info == nil {
			return nil
		}
		return []string{pattern}
	}
	dirs := []string{dir}
	if glob.IsPattern(dir) {
		dirs = Glob(strings.TrimRight(dir, "/"))
		for i := range dirs {
			dirs[i] += "/"
		}
	}
	var found []string
	for _, dir := range dirs {
		found = append(found, globIn(dir, name)...)
	}
	return found
}

func globIn(dir, pattern string) (found []string) {
	if !glob.IsPattern(pattern) {
		if info, _ := Stat(dir+pattern, false); info == nil {
			return nil
		}
		return []string{dir + pattern}
	}
	children, _ := os.ReadDir(dir + ".")
	for _, child := range children {
		if name := child.Name(); glob.Match(pattern, name) && (name[0] != '.' || pattern[0] == '.') {
			found = append(found, dir+name)
		}
	}
	return found
}
