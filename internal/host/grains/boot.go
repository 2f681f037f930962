package grains

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

func (m machine) boot() *value.Dict {
	grains := value.DictOf("init", m.initSystem(), "kernelparams", kernelParameters(m.text("/proc/cmdline")))
	if id, ok := m.read("/etc/machine-id", "/var/lib/dbus/machine-id"); ok {
		grains.Set("machine_id", id)
	}
	if m.program("selinuxenabled") != "" {
		enforcing, enabled := m.read("/sys/fs/selinux/enforce")
		mode := map[string]string{"": "Disabled", "0": "Permissive", "1": "Enforcing"}[enforcing]
		grains.Set("selinux", value.DictOf("enabled", enabled, "enforced", mode))
	}
	hasZFS := m.has("/sys/module/zfs") && m.program("zpool") != ""
	grains.Set("zfs_support", hasZFS)
	grains.Set("zfs_feature_flags", hasZFS)
	return grains
}

func (m machine) initSystem() string {
	if m.has("/run/systemd/system") {
		return "systemd"
	}
	words := strings.Split(m.text("/proc/1/cmdline"), "\x00")
	if strings.HasSuffix(words[0], "bin/init") {
		program := strings.ToLower(m.text(words[0]))
		for _, name := range []string{"systemd", "sysvinit", "upstart"} {
			if strings.Contains(program, name) {
				return name
			}
		}
	}
	for _, word := range words {
		switch name := filepath.Base(word); name {
		case "supervisord", "dumb-init", "tini", "runit":
			return name
		case "my_init":
			return "runit"
		}
	}
	return "unknown"
}

func kernelParameters(line string) *value.List {
	quoted := false
	words := strings.FieldsFunc(line, func(r rune) bool {
		quoted = quoted != (r == '"')
		return r == ' ' && !quoted
	})
	parameters := value.NewList()
	for _, word := range words {
		parameter := value.Tuple{word, nil}
		if name, text, ok := strings.Cut(strings.ReplaceAll(word, `"`, ""), "="); ok {
			parameter = value.Tuple{name, text}
		}
		parameters.Append(parameter)
	}
	return parameters
}

// systemd needs a program, because no file lists the features.
func (m machine) systemd(ctx context.Context) *value.Dict {
	systemctl := m.program("systemctl")
	if systemctl == "" {
		return nil
	}
	version := "UNDEFINED"
	first, rest, _ := strings.Cut(m.output(ctx, "", systemctl, "--version"), "\n")
	features, _, _ := strings.Cut(rest, "\n")
	if words := strings.Fields(first); len(words) > 1 && words[0] == "systemd" {
		version = words[1]
	}
	return value.DictOf("systemd", value.DictOf("version", version, "features", features))
}
