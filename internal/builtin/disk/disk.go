// Package disk reports how full the file systems are.
package disk

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	psdisk "github.com/shirou/gopsutil/v4/disk"

	"github.com/brine-sh/brine/internal/decl"
	"github.com/brine-sh/brine/internal/glob"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/value"
)

// Functions returns the disk functions, and those of status and ps that are about disks.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{Name: "disk.usage", Summary: "Return each file system's blocks, as df does.", Example: "{args: a}"}, table(blocks)),
		module.Declare(decl.Doc{Name: "disk.inodeusage", Summary: "Return each file system's inodes, as df -i does.", Example: "{args: a}"}, table(inodes)),
		module.Declare(decl.Doc{Name: "disk.percent", Summary: "Return how full one file system is, or each.", Example: "{args: /var}"}, percent),
		module.Declare(decl.Doc{Name: "status.diskusage", Summary: "Return the free and total bytes of file systems."}, freeBytes),
		module.Declare(decl.Doc{Name: "ps.disk_usage", Summary: "Return the bytes of the file system that holds a path.", Example: "{path: /home}"}, pathUsage),
	}
}

type fileSystem struct {
	psdisk.PartitionStat
	*psdisk.UsageStat
}

// mounted leaves out what cannot be examined, as df does, and unless all is set what has no blocks.
func mounted(call *module.Call, all bool) ([]fileSystem, error) {
	partitions, err := psdisk.PartitionsWithContext(call.Context, true)
	var found []fileSystem
	for _, partition := range partitions {
		// Looking at an automounter's folder would mount it.
		if partition.Fstype == "autofs" {
			continue
		}
		if usage, err := psdisk.UsageWithContext(call.Context, partition.Mountpoint); err == nil && (all || usage.Total > 0) {
			found = append(found, fileSystem{partition, usage})
		}
	}
	return found, err
}

type flags struct {
	Letters string `arg:"args" help:"df's flags without the dash: a for every file system. k and P change nothing."`
}

func table(row func(fileSystem) *value.Dict) func(*module.Call, flags) (any, error) {
	return func(call *module.Call, args flags) (any, error) {
		if other := strings.Trim(args.Letters, "-akP"); other != "" {
			return nil, fmt.Errorf("brine does not support df's flags '%s' here", other)
		}
		found, err := mounted(call, strings.Contains(args.Letters, "a"))
		rows := value.NewDict()
		for _, system := range found {
			rows.Set(system.Mountpoint, row(system))
		}
		return rows, err
	}
}

func text(number uint64) string { return strconv.FormatUint(number, 10) }

// share rounds up, as df does.
func share(used, free uint64) string {
	if used+free == 0 {
		return "-"
	}
	return text((used*100+used+free-1)/(used+free)) + "%"
}

func blocks(s fileSystem) *value.Dict {
	return value.DictOf("filesystem", s.Device, "1K-blocks", text(s.Total/1024), "used", text(s.Used/1024),
		"available", text(s.Free/1024), "capacity", share(s.Used/1024, s.Free/1024))
}

func inodes(s fileSystem) *value.Dict {
	return value.DictOf("filesystem", s.Device, "inodes", text(s.InodesTotal), "used", text(s.InodesUsed),
		"free", text(s.InodesFree), "use", share(s.InodesUsed, s.InodesFree))
}

func percent(call *module.Call, args struct {
	Mountpoint string `arg:"args" help:"A mount point. The default is all of them."`
}) (any, error) {
	found, err := mounted(call, false)
	shares := value.NewDict()
	for _, system := range found {
		shares.Set(system.Mountpoint, blocks(system).Get("capacity"))
	}
	if err != nil || args.Mountpoint == "" {
		return shares, err
	}
	if !shares.Has(args.Mountpoint) {
		return nil, fmt.Errorf("no file system is mounted at '%s'", args.Mountpoint)
	}
	return shares.Get(args.Mountpoint), nil
}

func freeBytes(call *module.Call, args struct {
	Wanted []any `arg:"args,rest" help:"Paths, or globs for types of file system. The default is all."`
}) (any, error) {
	paths := value.Strings(value.Tuple(args.Wanted))
	types := slices.DeleteFunc(slices.Clone(paths), func(word string) bool { return strings.HasPrefix(word, "/") })
	partitions, err := psdisk.PartitionsWithContext(call.Context, true)
	for _, partition := range partitions {
		if len(args.Wanted) == 0 || slices.ContainsFunc(types, func(pattern string) bool { return glob.Match(pattern, partition.Fstype) }) {
			paths = append(paths, partition.Mountpoint)
		}
	}
	sizes := value.NewDict()
	for _, path := range paths {
		if usage, err := psdisk.UsageWithContext(call.Context, path); err == nil && !slices.Contains(types, path) {
			sizes.Set(path, value.DictOf("available", usage.Free, "total", usage.Total))
		}
	}
	return sizes, err
}

func pathUsage(call *module.Call, args struct {
	Path string `arg:"path,required" help:"Any path on the file system."`
}) (any, error) {
	usage, err := psdisk.UsageWithContext(call.Context, args.Path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", args.Path, err)
	}
	return value.DictOf("total", usage.Total, "used", usage.Used, "free", usage.Free, "percent", float64(int(usage.UsedPercent*10+0.5))/10), nil
}
