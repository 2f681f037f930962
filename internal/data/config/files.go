package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

// readFiles returns the settings of the main file and its includes. As in Salt, included files merge deeply with each
// other, and replace whole settings of the file that includes them.
func (c *Config) readFiles() (*value.Dict, error) {
	main := c.mainFile()
	given, err := c.readFile(main)
	if errors.Is(err, fs.ErrNotExist) {
		given = value.NewDict()
	} else if err != nil {
		return nil, err
	}
	defaultInclude, ok := given.Lookup("default_include")
	if !ok {
		defaultInclude = string(c.Role) + ".d/*.conf"
	}
	include := given.Get("include")
	if err := c.include(given, defaultInclude, []string{main}, false); err != nil {
		return nil, err
	}
	return given, c.include(given, include, []string{main}, true)
}

// include lays the files that patterns match over into. The last of chain is the file that names them.
func (c *Config) include(into *value.Dict, patterns any, chain []string, expected bool) error {
	from, merged := chain[len(chain)-1], value.NewDict()
	for _, pattern := range value.Strings(patterns) {
		paths, err := matchFiles(filepath.Dir(from), pattern)
		if err != nil {
			return fmt.Errorf("%s: the include '%s' cannot be read: %w", from, pattern, err)
		}
		if len(paths) == 0 && expected {
			c.warn("%s: the include '%s' matches no files", from, pattern)
		}
		for _, path := range paths {
			if slices.Contains(chain, path) {
				return fmt.Errorf("%s: the include '%s' leads back to %s", from, pattern, path)
			}
			part, err := c.readFile(path)
			if err != nil {
				return err
			}
			if err := c.include(part, part.Get("include"), append(chain, path), expected); err != nil {
				return err
			}
			if filepath.Base(path) == "_schedule.conf" {
				keepEntries(into.GetDict("schedule"), part)
			}
			value.Update(merged, part, true)
		}
	}
	into.Update(merged)
	return nil
}

// keepEntries adds to the file in which Salt saved its schedule the entries that it lacks. Salt leaves that file on
// nearly every host, where it would hide each job that is written into the main file later.
func keepEntries(written, saved *value.Dict) {
	schedule := written.Clone()
	schedule.Update(saved.GetDict("schedule"))
	saved.Set("schedule", schedule)
}

// matchFiles is Python's glob from dir, in which a wildcard matches no hidden file, such as an editor's lock.
func matchFiles(dir, pattern string) ([]string, error) {
	if rest, ok := strings.CutPrefix(pattern, "~/"); ok {
		dir, pattern = os.Getenv("HOME"), rest
	}
	if !filepath.IsAbs(pattern) {
		literal := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace(dir)
		pattern = filepath.Join(literal, pattern)
	}
	// Glob would take a folder that it may not list for an empty one.
	if _, err := os.ReadDir(filepath.Dir(pattern)); errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	paths, err := filepath.Glob(strings.ReplaceAll(pattern, "[!", "[^"))
	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		hidden := filepath.Base(path)[0] == '.' && filepath.Base(pattern)[0] != '.'
		return hidden || err == nil && info.IsDir()
	}), err
}

func (c *Config) readFile(path string) (*value.Dict, error) {
	data, err := charset.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// A block scalar that ends the file must not depend on whether the editor ended the last line.
	loaded, lines, err := yaml.LoadWithLines(path, value.Text{S: strings.TrimSuffix(data, "\n") + "\n"})
	if err != nil {
		return nil, err
	}
	c.Files = append(c.Files, path)
	if loaded == nil {
		return value.NewDict(), nil
	}
	settings, ok := loaded.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("%s:1: a config file must be a mapping of settings, not a %s", path, value.TypeName(loaded))
	}
	for key := range settings.All() {
		c.where[value.Str(key)] = fmt.Sprintf("%s:%d", path, lines.Key(settings, key))
	}
	return settings, nil
}
