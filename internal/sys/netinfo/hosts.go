package netinfo

import (
	"net/netip"
	"slices"
	"strings"
)

// HostsEntry is a line of /etc/hosts. Its first name is the canonical one.
type HostsEntry struct {
	Address netip.Addr
	Names   []string
}

// HasName tells whether the entry lists a name, in any case.
func (e HostsEntry) HasName(name string) bool {
	return slices.ContainsFunc(e.Names, func(own string) bool { return strings.EqualFold(own, name) })
}

// ParseHosts reads the text of /etc/hosts.
func ParseHosts(text string) []HostsEntry {
	var entries []HostsEntry
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		if fields := strings.Fields(line); len(fields) > 1 {
			if address, err := netip.ParseAddr(fields[0]); err == nil {
				entries = append(entries, HostsEntry{address, fields[1:]})
			}
		}
	}
	return entries
}
