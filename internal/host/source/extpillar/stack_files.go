package extpillar

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

// stackFiles returns the files under folder that a rendered config names: by a glob on each line, or in a YAML list.
func stackFiles(folder string, listed value.Text) (names []string, _ error) {
	entries := []any{listed}
	if loaded, _ := yaml.Load("", listed); loaded != nil {
		if items, isList := value.AsSlice(loaded); isList {
			entries = items
		}
	}
	for _, entry := range entries {
		patterns, err := authorsGlobs(value.StrText(entry))
		if err != nil {
			return nil, err
		}
		for pattern := range strings.SplitSeq(patterns, "\n") {
			matched, err := matchUnder(folder, pattern)
			if err != nil {
				return nil, err
			}
			names = append(names, matched...)
		}
	}
	return names, nil
}

// authorsGlobs escapes what an agent wrote, so that a grain such as * does not bring it every other agent's file.
func authorsGlobs(text value.Text) (string, error) {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
	var globs strings.Builder
	from := 0
	for _, span := range text.Spans {
		outside := text.S[span.Start:span.End]
		if strings.Contains(outside, "\n") {
			return "", fmt.Errorf("the agent's text %.80q has a line break, so it cannot be part of a path", outside)
		}
		globs.WriteString(text.S[from:span.Start] + escape.Replace(outside))
		from = span.End
	}
	return globs.String() + text.S[from:], nil
}

// matchUnder is Python's sorted glob, in which a wildcard matches no hidden file.
func matchUnder(folder, pattern string) ([]string, error) {
	if trimmed := strings.TrimSpace(pattern); trimmed == "" || trimmed[0] == '#' {
		return nil, nil
	}
	relative := strings.TrimPrefix(pattern, folder+"/")
	if filepath.IsAbs(relative) || slices.Contains(strings.Split(relative, "/"), "..") {
		return nil, fmt.Errorf("the path %.200q must lie under the config's folder, with no '..' in it", pattern)
	}
	relative = filepath.Clean(relative)
	// A line that is no glob matches nothing, as one that names no file does.
	matched, _ := fs.Glob(os.DirFS(folder), strings.ReplaceAll(relative, "[!", "[^"))
	wanted := strings.Split(relative, "/")
	matched = slices.DeleteFunc(matched, func(name string) bool {
		for i, part := range strings.Split(name, "/") {
			if part[0] == '.' && wanted[i][0] != '.' {
				return true
			}
		}
		return false
	})
	slices.Sort(matched)
	return matched, nil
}
