// Package kmod loads and unloads kernel modules, through lsmod and modprobe.
package kmod

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

// canonical is the kernel's own spelling of a name.
func canonical(name string) string { return strings.ReplaceAll(name, "-", "_") }

func checkName(name string) error {
	if name == "" || name[0] == '-' || strings.ContainsAny(name, "#/ \t\r\n") {
		return fmt.Errorf("%q is not the name of a kernel module", name)
	}
	return nil
}

func firstWords(lines []string) (names []string) {
	for _, line := range lines {
		if words := strings.Fields(line); len(words) > 0 && !strings.ContainsAny(words[0][:1], "#;") {
			names = append(names, canonical(words[0]))
		}
	}
	return names
}

func loaded(call *module.Call) ([]string, error) {
	out, err := shell.Output(call.Context, "lsmod")
	return firstWords(strings.Split(out, "\n")[1:]), err
}

// needsLoading asks modprobe, which knows aliases and what is built into the kernel.
func needsLoading(call *module.Call, name string) bool {
	out, err := shell.Output(call.Context, "modprobe", "--dry-run", "--verbose", name)
	return err != nil || strings.TrimSpace(out) != ""
}

func bootFile(call *module.Call) string {
	if call.Grains().Has("systemd") {
		return "/etc/modules-load.d/salt_managed.conf"
	}
	return "/etc/modules"
}

func persistent(call *module.Call) ([]string, error) {
	lines, err := hostfs.ReadLines(bootFile(call))
	return firstWords(lines), err
}

// load returns the modules that it loaded or listed for boot, dependencies included.
func load(call *module.Call, name string, persist bool) ([]string, error) {
	before, err := loaded(call)
	if err = cmp.Or(checkName(name), err); err != nil {
		return nil, err
	}
	if _, err := shell.Output(call.Context, "modprobe", name); err != nil {
		return nil, err
	}
	after, err := loaded(call)
	changed := slices.DeleteFunc(after, func(each string) bool { return slices.Contains(before, each) })
	if err != nil || !persist {
		return changed, err
	}
	lines, err := hostfs.ReadLines(bootFile(call))
	if err != nil || slices.Contains(firstWords(lines), canonical(name)) {
		return changed, err
	}
	return including(changed, name), hostfs.WriteLines(bootFile(call), append(lines, name))
}

func including(names []string, name string) []string {
	if slices.Contains(names, canonical(name)) {
		return names
	}
	return append(names, canonical(name))
}

// remove returns the modules that it unloaded or took off the list for boot.
func remove(call *module.Call, name string, persist, comment bool) (changed []string, err error) {
	before, err := loaded(call)
	if err = cmp.Or(checkName(name), err); err != nil {
		return nil, err
	}
	if slices.Contains(before, canonical(name)) {
		if _, err := shell.Output(call.Context, "rmmod", name); err != nil {
			return nil, err
		}
		changed = including(nil, name)
	}
	if !persist {
		return changed, nil
	}
	lines, err := hostfs.ReadLines(bootFile(call))
	if !slices.Contains(firstWords(lines), canonical(name)) {
		return changed, err
	}
	var kept []string
	for _, line := range lines {
		if !slices.Contains(firstWords([]string{line}), canonical(name)) {
			kept = append(kept, line)
		} else if comment {
			kept = append(kept, "#"+line)
		}
	}
	return including(changed, name), hostfs.WriteLines(bootFile(call), kept)
}
