// Package hosts manages the hosts file.
package hosts

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/builtin/config"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
)

// file keeps the lines that an edit does not concern as they were written.
type file struct {
	path  string
	lines []string
}

type entry struct {
	ip, comment string
	names       []string
}

func parse(line string) entry {
	content, comment, _ := strings.Cut(line, "#")
	if fields := strings.Fields(content); len(fields) > 0 {
		return entry{fields[0], strings.TrimSpace(comment), fields[1:]}
	}
	return entry{}
}

func (e entry) String() string {
	line := e.ip + "\t\t" + strings.Join(e.names, " ")
	if e.comment != "" {
		line += "\t\t# " + e.comment
	}
	return line
}

// load also checks the addresses and names that are about to be written.
func load(call *module.Call, ips []string, names ...string) (*file, error) {
	for _, ip := range ips {
		if _, err := netip.ParseAddr(ip); err != nil || strings.ContainsAny(ip, "# \t\r\n") {
			return nil, fmt.Errorf("invalid IP address %q", ip)
		}
	}
	for _, name := range names {
		if name == "" || strings.ContainsAny(name, "# \t\r\n") {
			return nil, fmt.Errorf("invalid host name %q", name)
		}
	}
	path, err := config.Option(call, "hosts.file")
	if err != nil {
		return nil, err
	}
	lines, err := hostfs.ReadLines(path)
	return &file{path, lines}, err
}

func (f *file) save() error { return hostfs.WriteLines(f.path, f.lines) }

// entries returns one entry per address, with the names of all its lines.
func (f *file) entries() (all []entry) {
	for _, line := range f.lines {
		e := parse(line)
		if i := slices.IndexFunc(all, func(seen entry) bool { return seen.ip == e.ip }); i >= 0 {
			all[i].names = append(all[i].names, e.names...)
		} else if e.ip != "" {
			all = append(all, e)
		}
	}
	return all
}

func (f *file) find(ip string) entry {
	for _, e := range f.entries() {
		if e.ip == ip {
			return e
		}
	}
	return entry{}
}

func (f *file) has(ip, name string) bool { return slices.Contains(f.find(ip).names, name) }

// edit changes each line of an address, and drops those that are left without names.
func (f *file) edit(ip string, change func(e *entry, first bool)) {
	var kept []string
	first := true
	for _, line := range f.lines {
		e := parse(line)
		if before := e.String(); e.ip == ip {
			change(&e, first)
			first = false
			if len(e.names) == 0 {
				continue
			}
			if e.String() != before {
				line = e.String()
			}
		}
		kept = append(kept, line)
	}
	f.lines = kept
}

func (f *file) editFirst(ip string, change func(*entry)) {
	if f.find(ip).ip == "" {
		f.lines = append(f.lines, ip)
	}
	f.edit(ip, func(e *entry, first bool) {
		if first {
			change(e)
		}
	})
}

func (f *file) add(ip, name string) {
	if !f.has(ip, name) {
		f.editFirst(ip, func(e *entry) { e.names = append(e.names, name) })
	}
}

func (f *file) remove(ip, name string) {
	f.edit(ip, func(e *entry, _ bool) {
		e.names = slices.DeleteFunc(e.names, func(each string) bool { return each == name })
	})
}

func (f *file) set(ip string, names []string) {
	f.editFirst(ip, func(e *entry) { e.names = names })
	f.edit(ip, func(e *entry, first bool) {
		if !first || len(names) == 0 {
			e.names = nil
		}
	})
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (f *file) comment(ip, text string) {
	f.editFirst(ip, func(e *entry) { e.comment = oneLine(text) })
}
