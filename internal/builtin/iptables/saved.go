package iptables

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
)

func (c chain) bootFile() (string, error) {
	either := func(ipv4, ipv6 string) string {
		return map[family]string{"iptables": ipv4, "ip6tables": ipv6}[c.family]
	}
	switch c.call.Grains().GetString("os_family") {
	case "Debian":
		return either("/etc/iptables/rules.v4", "/etc/iptables/rules.v6"), nil
	case "RedHat":
		return "/etc/sysconfig/" + string(c.family), nil
	case "Arch", "Void":
		return "/etc/iptables/" + string(c.family) + ".rules", nil
	case "Alpine":
		return either("/etc/iptables/rules-save", "/etc/iptables/rules6-save"), nil
	case "Gentoo":
		return "/var/lib/" + string(c.family) + "/rules-save", nil
	}
	return "", fmt.Errorf("brine does not know where this system keeps its %s rules; name a file", c.family)
}

// fileOr returns the path that was given, or else the file that the system reads at boot.
func (c chain) fileOr(path string) (string, error) {
	if path != "" {
		return path, nil
	}
	return c.bootFile()
}

func (c chain) dump() (string, error) { return shell.Output(c.call.Context, string(c.family)+"-save") }

func (c chain) savedDump(path string) (string, error) {
	path, err := c.fileOr(path)
	if err != nil {
		return "", err
	}
	content, err := os.ReadFile(path)
	return string(content), err
}

// toSave returns the running rules, less the lines that the option iptables.save_filters matches.
func (c chain) toSave() ([]string, error) {
	out, err := c.dump()
	filters, badOption := c.call.Invoke("config.option", []any{"iptables.save_filters", value.NewList()}, nil)
	if err = cmp.Or(err, badOption); err != nil {
		return nil, err
	}
	lines := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
	for _, filter := range value.Strings(filters) {
		pattern, err := pyre.Compile(filter, 0)
		if err == nil {
			lines = slices.DeleteFunc(lines, func(line string) bool {
				match, tooSlow := pattern.Search(line)
				err = cmp.Or(err, tooSlow)
				return match != nil
			})
		}
		if err != nil {
			return nil, fmt.Errorf("iptables.save_filters: %q: %w", filter, err)
		}
	}
	return lines, nil
}

var commentsAndCounters = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^#.*$|\[\d+:\d+\]`) })

func essence(lines []string) []string {
	return strings.Fields(commentsAndCounters().ReplaceAllString(strings.Join(lines, "\n"), ""))
}

// unsaved returns the lines to save, and whether they differ from the file's by more than comments and counters.
func (c chain) unsaved(path string) ([]string, bool, error) {
	lines, err := c.toSave()
	if err != nil {
		return nil, false, err
	}
	saved, err := hostfs.ReadLines(path)
	return lines, !slices.Equal(essence(lines), essence(saved)), err
}

func (c chain) save(path string) error {
	lines, differ, err := c.unsaved(path)
	if err != nil || !differ {
		return err
	}
	return hostfs.WriteLines(path, lines)
}
