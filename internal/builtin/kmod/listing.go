package kmod

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

func describeLoaded(call *module.Call, _ module.NoArgs) (any, error) {
	out, err := shell.Output(call.Context, "lsmod")
	all := value.NewList()
	for _, line := range strings.Split(out, "\n")[1:] {
		if fields := append(strings.Fields(line), ""); len(fields) > 3 {
			users := strings.FieldsFunc(fields[3], func(r rune) bool { return r == ',' })
			all.Append(value.DictOf("module", fields[0], "size", fields[1], "depcount", fields[2], "deps", users))
		}
	}
	return all, err
}

// available lists the running kernel's modules, those built into it included.
func available() ([]string, error) {
	release, err := os.ReadFile("/proc/sys/kernel/osrelease")
	if err != nil {
		return nil, err
	}
	folder := filepath.Join("/lib/modules", strings.TrimSpace(string(release)))
	paths, err := hostfs.ReadLines(filepath.Join(folder, "modules.builtin"))
	if err == nil && hostfs.IsDir(folder) {
		err = fs.WalkDir(os.DirFS(folder), ".", func(path string, _ fs.DirEntry, err error) error {
			paths = append(paths, path)
			return err
		})
	}
	var names []string
	for _, path := range paths {
		if name, _, isModule := strings.Cut(filepath.Base(path), ".ko"); isModule {
			names = append(names, canonical(name))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}
