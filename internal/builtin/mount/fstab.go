// Package mount manages Linux mounts, swap and the fstab.
package mount

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/host/hostfs"
)

// entry is a line of an fstab, or of the kernel's table in the same format.
type entry struct{ device, name, fstype, opts, dump, pass string }

func unescape(field string) string {
	return strings.NewReplacer(`\040`, " ", `\ `, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace(field)
}

func parseEntry(line string) (entry, bool) {
	fields := strings.Fields(line)
	if len(fields) < 3 || fields[0][0] == '#' {
		return entry{}, false
	}
	fields = append(fields, "", "", "")
	return entry{
		unescape(fields[0]), cleanName(fields[1]), fields[2], cmp.Or(unescape(fields[3]), "defaults"),
		cmp.Or(fields[4], "0"), cmp.Or(fields[5], "0"),
	}, true
}

func cleanName(name string) string { return filepath.Clean(unescape(name)) }

func (e entry) String() string {
	escape := strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`).Replace
	return fmt.Sprintf("%s\t\t%s\t%s\t%s\t%s %s", escape(e.device), escape(e.name), escape(e.fstype),
		escape(e.opts), e.dump, e.pass)
}

func (e entry) options() []string { return strings.Split(e.opts, ",") }

func (e entry) isBind() bool {
	return slices.Contains(e.options(), "bind") || slices.Contains(e.options(), "rbind")
}

// matcher returns the test for the lines that stand for e. By default that is its mount point, or for swap its device.
func (e entry) matcher(keys []string) (func(entry) bool, error) {
	fields := func(e entry) map[string]string {
		return map[string]string{
			"device": e.device, "name": e.name, "fstype": e.fstype, "opts": e.opts, "dump": e.dump, "pass_num": e.pass,
		}
	}
	if len(keys) == 0 || keys[0] == "auto" {
		return func(other entry) bool {
			if e.fstype == "swap" {
				return other.device == e.device
			}
			return other.name == e.name
		}, nil
	}
	for _, key := range keys {
		if _, known := fields(e)[key]; !known {
			return nil, fmt.Errorf("unrecognized key in match_on: %s", key)
		}
	}
	return func(other entry) bool {
		return !slices.ContainsFunc(keys, func(key string) bool { return fields(e)[key] != fields(other)[key] })
	}, nil
}

// fstabEdit is a change to an fstab that has yet to be saved. Its verdict is Salt's: present, new, change or removed.
type fstabEdit struct {
	path, verdict string
	lines         []string
}

const unchanged = "present"

func (f fstabEdit) due() bool { return f.verdict != "" && f.verdict != unchanged }

func (f fstabEdit) save() error {
	if !f.due() {
		return nil
	}
	if slices.ContainsFunc(f.lines, holdsPassword) {
		return hostfs.WriteSecretLines(f.path, f.lines)
	}
	return hostfs.WriteLines(f.path, f.lines)
}

func holdsPassword(line string) bool {
	e, _ := parseEntry(line)
	return slices.ContainsFunc(e.options(), isPassword)
}

func isPassword(option string) bool {
	key, secret, _ := strings.Cut(option, "=")
	return secret != "" && slices.Contains([]string{"password", "password2", "pass", "secret"}, key)
}

func setEntry(path string, wanted entry, matchOn []string, keep bool) (fstabEdit, error) {
	matches, badKey := wanted.matcher(matchOn)
	lines, err := hostfs.ReadLines(path)
	if err = cmp.Or(badKey, err); err != nil {
		return fstabEdit{}, err
	}
	if wanted.device == "" || wanted.device[0] == '#' || wanted.fstype == "" {
		return fstabEdit{}, fmt.Errorf("%q of type %q cannot stand in an fstab", wanted.device, wanted.fstype)
	}
	last := -1
	for i, line := range lines {
		if e, ok := parseEntry(line); ok && matches(e) {
			if wanted.fstype == "swap" && e.fstype == "swap" {
				e.name = wanted.name // Swap has no mount point, whatever stands in its place.
			}
			last = i
			if keep || e == wanted {
				return fstabEdit{verdict: unchanged}, nil
			}
		}
	}
	if last < 0 {
		return fstabEdit{path, "new", append(lines, wanted.String())}, nil
	}
	lines[last] = wanted.String()
	return fstabEdit{path, "change", lines}, nil
}

// dropEntry removes the lines of a mount point, and with a device only those that name it.
func dropEntry(path, name, device string) (fstabEdit, error) {
	lines, err := hostfs.ReadLines(path)
	kept := slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		e, ok := parseEntry(line)
		return ok && (e.name == cleanName(name) || e.fstype == "swap" && device != "" && !filepath.IsAbs(name)) &&
			(device == "" || e.device == device)
	})
	if len(kept) == len(lines) {
		return fstabEdit{}, err
	}
	return fstabEdit{path, "removed", kept}, nil
}

func readTable(path string) (entries []entry, err error) {
	lines, err := hostfs.ReadLines(path)
	for _, line := range lines {
		if e, ok := parseEntry(line); ok {
			entries = append(entries, e)
		}
	}
	return entries, err
}
