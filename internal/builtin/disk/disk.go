// Package disk reports how full the file systems are, and examines and formats block devices.
package disk

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	psdisk "github.com/shirou/gopsutil/v4/disk"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Functions returns the disk functions, and those of status and ps that are about disks.
func Functions() []*module.Function {
	return slices.Concat(deviceFunctions(), healthFunctions(), []*module.Function{
		module.Declare(decl.Doc{
			Name: "disk.usage", Summary: "Return each file system's blocks, as df does.", Example: "{args: a}",
		}, table(blocks)),
		module.Declare(decl.Doc{
			Name: "disk.inodeusage", Summary: "Return each file system's inodes, as df -i does.", Example: "{args: a}",
		}, table(inodes)),
		module.Declare(decl.Doc{
			Name: "disk.percent", Summary: "Return how full one file system is, or each.", Example: "{args: /var}",
		}, percent),
		module.Declare(decl.Doc{
			Name: "status.diskusage", Summary: "Return the free and total bytes of file systems.",
		}, freeBytes),
		module.Declare(decl.Doc{
			Name: "ps.disk_usage", Summary: "Return the bytes of the file system that holds a path.",
			Example: "{path: /home}",
		}, pathUsage),
		module.Declare(decl.Doc{
			Name: "ps.disk_partitions", Summary: "List the mounted file systems. Each has only the options that all " +
				"file systems have, and no maxfile or maxpath.", Example: "{all: true}",
		}, partitions(false)),
		module.Declare(decl.Doc{
			Name: "ps.disk_partition_usage", Summary: "List the mounted file systems, with their bytes.",
			Example: "{all: true}",
		}, partitions(true)),
	})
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
		if usage, err := psdisk.UsageWithContext(call.Context, partition.Mountpoint); err == nil &&
			(all || usage.Total > 0) {
			found = append(found, fileSystem{partition, usage})
		}
	}
	return found, err
}

type flags struct {
	Letters string `arg:"args" help:"df's flags without the dash: a for every file system, l for local ones, h or H for sizes with units. k, P and v change nothing."`
}

func table(row func(fileSystem, units) *value.Dict) func(*module.Call, flags) (any, error) {
	return func(call *module.Call, args flags) (any, error) {
		if other := strings.Trim(args.Letters, "-akPlhHv"); other != "" {
			return nil, fmt.Errorf("brine does not support df's flags '%s' here", other)
		}
		found, err := mounted(call, strings.Contains(args.Letters, "a"))
		rows := value.NewDict()
		for _, system := range found {
			if !strings.Contains(args.Letters, "l") || !system.isRemote() {
				rows.Set(system.Mountpoint, row(system, args.units()))
			}
		}
		return rows, err
	}
}

// isRemote goes by the signs that df does.
func (s fileSystem) isRemote() bool {
	return strings.Contains(s.Device, ":") || strings.HasPrefix(s.Device, "//") || s.PartitionStat.Fstype == "afs"
}

// units is the step from one unit of size to the next, or 0 for plain numbers.
type units float64

func (f flags) units() units {
	switch {
	case strings.Contains(f.Letters, "h"):
		return 1024
	case strings.Contains(f.Letters, "H"):
		return 1000
	}
	return 0
}

// show rounds up to two digits or more, as df does. A plain number counts blocks of the given size.
func (u units) show(amount, block uint64) string {
	if u == 0 {
		return text(amount / block)
	}
	size, names := float64(amount), []string{"", map[units]string{1024: "K", 1000: "k"}[u], "M", "G", "T", "P", "E"}
	for ; math.Ceil(size) >= float64(u); names = names[1:] {
		size /= float64(u)
	}
	if tenths := math.Ceil(size * 10); tenths < 100 && names[0] != "" {
		return fmt.Sprintf("%.1f%s", tenths/10, names[0])
	}
	return fmt.Sprintf("%.0f%s", math.Ceil(size), names[0])
}

func text(number uint64) string { return strconv.FormatUint(number, 10) }

// share rounds up, as df does.
func share(used, free uint64) string {
	if used+free == 0 {
		return "-"
	}
	return text((used*100+used+free-1)/(used+free)) + "%"
}

func blocks(s fileSystem, u units) *value.Dict {
	return value.DictOf("filesystem", s.Device, "1K-blocks", u.show(s.Total, 1024), "used", u.show(s.Used, 1024),
		"available", u.show(s.Free, 1024), "capacity", share(s.Used/1024, s.Free/1024))
}

func inodes(s fileSystem, u units) *value.Dict {
	return value.DictOf("filesystem", s.Device, "inodes", u.show(s.InodesTotal, 1), "used", u.show(s.InodesUsed, 1),
		"free", u.show(s.InodesFree, 1), "use", share(s.InodesUsed, s.InodesFree))
}

func percent(call *module.Call, args struct {
	Mountpoint string `arg:"args" help:"A mount point. The default is all of them."`
}) (any, error) {
	found, err := mounted(call, false)
	shares := value.NewDict()
	for _, system := range found {
		shares.Set(system.Mountpoint, blocks(system, 0).Get("capacity"))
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
		if len(args.Wanted) == 0 ||
			slices.ContainsFunc(types, func(pattern string) bool { return glob.Match(pattern, partition.Fstype) }) {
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
	return usageAt(call, args.Path)
}

func usageAt(call *module.Call, path string) (*value.Dict, error) {
	usage, err := psdisk.UsageWithContext(call.Context, path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return value.DictOf("total", usage.Total, "used", usage.Used, "free", usage.Free,
		"percent", float64(int(usage.UsedPercent*10+0.5))/10), nil
}

type partitionArgs struct {
	All bool `arg:"all" help:"Also those with no device behind them, such as /proc."`
}

func partitions(withUsage bool) func(*module.Call, partitionArgs) (any, error) {
	return func(call *module.Call, args partitionArgs) (any, error) {
		found, err := psdisk.PartitionsWithContext(call.Context, args.All)
		listed := value.NewList()
		for _, partition := range found {
			entry := value.DictOf("device", partition.Device, "mountpoint", partition.Mountpoint,
				"fstype", partition.Fstype, "opts", strings.Join(partition.Opts, ","))
			if withUsage && partition.Fstype != "autofs" {
				// One that cannot be examined is listed without figures.
				usage, _ := usageAt(call, partition.Mountpoint)
				entry.Update(usage)
			}
			listed.Append(entry)
		}
		return listed, err
	}
}
