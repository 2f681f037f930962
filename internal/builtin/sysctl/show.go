package sysctl

import (
	"io/fs"
	"os"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
)

func show(_ *module.Call, args struct {
	Config any `arg:"config_file" help:"A file to read, in place of the running kernel."`
}) (any, error) {
	if !value.Truth(args.Config) {
		return running()
	}
	lines, err := hostfs.ReadLines(value.Str(args.Config))
	all := value.NewDict()
	for _, line := range lines {
		name, content, ok := strings.Cut(strings.TrimSpace(line), "=")
		if ok && name != "" && !strings.ContainsAny(name[:1], "#;") {
			all.Set(strings.TrimSpace(name), strings.TrimSpace(content))
		}
	}
	return all, err
}

// running passes over what cannot be read, and vm.stat_refresh, which acts when it is.
func running() (*value.Dict, error) {
	all, tree := value.NewDict(), os.DirFS("/proc/sys")
	err := fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil && path == "." {
			return err
		}
		if err == nil && !entry.IsDir() && path != "vm/stat_refresh" {
			if content, err := fs.ReadFile(tree, path); err == nil {
				all.Set(swapSeparators(path), strings.TrimSpace(string(content)))
			}
		}
		return nil
	})
	return all, err
}

func swapSeparators(name string) string { return strings.NewReplacer(".", "/", "/", ".").Replace(name) }
