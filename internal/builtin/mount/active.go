package mount

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
)

func describeActive(call *module.Call, args struct {
	Extended bool `arg:"extended" help:"Add each mount's numbers, root, UUID and label, and give its file system's options apart, as superopts."`
}) (any, error) {
	entries, err := readTable(kernelTable)
	all := value.NewDict()
	for _, e := range entries {
		alternative := e.device
		if hostfs.Exists(e.device) {
			alternative = hostfs.Realpath(e.device)
		}
		all.Set(e.name, value.DictOf("device", e.device, "alt_device", alternative, "fstype", e.fstype,
			"opts", e.options()))
	}
	if err != nil || !args.Extended {
		return all, err
	}
	return all, extend(call, all)
}

// extend adds what proc_pid_mountinfo(5) describes.
func extend(call *module.Call, all *value.Dict) error {
	lines, err := hostfs.ReadLines("/proc/self/mountinfo")
	for _, line := range lines {
		fields := strings.Split(line, " ")
		end := slices.Index(fields, "-")
		if end < 6 || len(fields) < end+4 || all.GetDict(cleanName(fields[4])) == nil {
			continue
		}
		tag := func(name string) string {
			if device := unescape(fields[end+2]); strings.HasPrefix(device, "/dev/") {
				tagged, _ := nameBy(call.Context, device, name) // It need not have one.
				return strings.TrimPrefix(tagged, name+"=")
			}
			return ""
		}
		major, minor, _ := strings.Cut(fields[2], ":")
		all.GetDict(cleanName(fields[4])).Update(value.DictOf(
			"mountid", fields[0], "parentid", fields[1], "major", major, "minor", minor, "root", unescape(fields[3]),
			"opts", strings.Split(fields[5], ","), "superopts", strings.Split(fields[end+3], ","),
			"device_uuid", value.OrNone(strings.ToLower(tag("UUID"))), "device_label", value.OrNone(tag("LABEL")),
		))
	}
	return err
}

type pathArg struct {
	Path string `arg:"path,required" help:"A file or directory."`
}

// holder returns the mount that the path lies on.
func (a pathArg) holder() (entry, error) {
	path, err := filepath.Abs(a.Path)
	for path = hostfs.Realpath(path); err == nil; path = filepath.Dir(path) {
		var mounted *entry
		mounted, err = active(path)
		if mounted != nil {
			return *mounted, nil
		} else if path == "/" {
			break
		}
	}
	return entry{name: "/"}, err
}
