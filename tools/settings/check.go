package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/glob"
)

type checker struct {
	*source
	// described has each setting on the page, by each of its paths.
	described map[string]setting
	faults    []error
}

// check holds the page against the code that reads settings, and against the table of Salt's.
func check(code *source, page string) error {
	c := &checker{source: code, described: map[string]setting{}}
	c.checkDeclarations()
	c.checkReads(page)
	c.checkSaltsTable()
	return errors.Join(c.faults...)
}

func (c *checker) fail(file, format string, details ...any) {
	c.faults = append(c.faults, fmt.Errorf("%s: %s", file, fmt.Sprintf(format, details...)))
}

func (c *checker) checkDeclarations() {
	for _, s := range c.declared {
		if s.Get("help") == "" {
			continue
		}
		name := s.paths()[0]
		if s.Get("under") == "" && !slices.Contains([]string{"server", "agent", "both"}, s.Get("by")) {
			c.fail(s.file, "'%s' must be read by server, agent or both", name)
		}
		if strings.HasSuffix(s.file, "/by_name.go") || s.goType == "struct{}" {
			if !c.isRead(s) {
				c.fail(s.file, "nothing reads '%s'", name)
			}
		}
		for _, path := range s.paths() {
			if other, taken := c.described[path]; taken {
				c.fail(s.file, "'%s' has its help in %s already", path, other.file)
			}
			c.described[path] = s
		}
	}
	for _, s := range slices.Concat(c.declared, c.bound) {
		name := s.paths()[0]
		chief, ok := c.described[name]
		switch {
		case !ok:
			c.fail(s.file, "the setting '%s' needs a help and a topic: see tools/settings", name)
		case s.Get("default") == "" || chief.Get("unset") != "":
		case !slices.Contains(chief.defaults(), s.taggedDefault()):
			c.fail(s.file, "'%s' has the default %s here, and %s elsewhere", name, s.taggedDefault(), chief.defaults())
		}
	}
}

// isRead tells whether the code names a setting that no struct is filled with. It may add the prefix itself.
func (c *checker) isRead(s setting) bool {
	name := s.names()[0]
	prefix, rest, _ := strings.Cut(name, ".")
	return c.literals[name] || c.named[name] != "" || c.literals[prefix+"."] && c.literals[rest] ||
		slices.ContainsFunc(c.bound, func(bound setting) bool { return bound.paths()[0] == name })
}

func (c *checker) checkReads(page string) {
	for _, name := range slices.Sorted(maps.Keys(c.named)) {
		// Names with two underscores are not settings, but what brine tells templates of the process.
		if _, ok := c.described[name]; !ok && classOf(name) != "refused" && !strings.HasPrefix(name, "__") {
			c.fail(c.named[name], "the setting '%s' is read, but not declared: see tools/settings", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.variables)) {
		if !strings.Contains(page, "`"+name+"`") {
			c.fail(c.variables[name], "the variable %s is read, but tools/settings/page.md lacks it", name)
		}
	}
}

func (c *checker) checkSaltsTable() {
	const file = "internal/data/config/salt_table.go"
	for _, row := range saltRows("honoured") {
		for _, name := range row.Names {
			if _, ok := c.described[name]; !ok {
				c.fail(file, "'%s' is called honoured, but nothing declares it", name)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.described)) {
		if classOf(name) == "meaningless" {
			c.fail(file, "'%s' is called meaningless, but is declared in %s", name, c.described[name].file)
		}
	}
}

// classOf is "" for a setting that is not Salt's.
func classOf(name string) string {
	for _, row := range config.SaltTable() {
		if slices.ContainsFunc(row.Names, func(pattern string) bool { return glob.Match(pattern, name) }) {
			return row.Class
		}
	}
	return ""
}
