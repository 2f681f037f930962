package beacon

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

func parsePercent(written any) (float64, error) {
	percent, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(value.Str(written), "%")), 64)
	if err != nil {
		return 0, fmt.Errorf("%s is not a percentage", value.Repr(written))
	}
	return percent, nil
}

// share is a percentage to one decimal, as psutil gives it.
func share(used, total float64) float64 {
	if total == 0 {
		return 0
	}
	return math.Round(1000*used/total) / 10
}

type diskUsage []diskLimit

type diskLimit struct {
	mounts  *pyre.Regexp
	percent float64
}

func newDiskUsage(settings []any) (Beacon, error) {
	var limits diskUsage
	for pattern, written := range merged(settings).All() {
		mounts, err := pyre.Compile(strings.TrimSuffix(value.Str(pattern), "$")+"$", 0)
		if err != nil {
			return nil, err
		}
		percent, err := parsePercent(written)
		if err != nil {
			return nil, err
		}
		limits = append(limits, diskLimit{mounts, percent})
	}
	return limits, nil
}

func (d diskUsage) Check(*module.Call) (readings []Reading, err error) {
	mounts, err := mountPoints()
	if err != nil {
		return nil, err
	}
	for _, limit := range d {
		for _, mount := range mounts {
			match, err := limit.mounts.Match(mount)
			if err != nil {
				return readings, err
			}
			var disk syscall.Statfs_t
			if match == nil || syscall.Statfs(mount, &disk) != nil {
				continue
			}
			// As df does, this leaves out the blocks that are kept for root.
			used := float64(disk.Blocks - disk.Bfree)
			if percent := share(used, used+float64(disk.Bavail)); percent >= limit.percent {
				readings = append(readings, Reading{Data: value.DictOf("diskusage", percent, "mount", mount)})
			}
		}
	}
	return readings, nil
}

func mountPoints() (mounts []string, err error) {
	table, err := os.ReadFile("/proc/self/mounts")
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	seen := map[string]bool{}
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) > 1 && !seen[fields[1]] {
			seen[fields[1]] = true
			mounts = append(mounts, unescape.Replace(fields[1]))
		}
	}
	return mounts, err
}

type memoryUsage struct{ percent float64 }

func newMemoryUsage(settings []any) (Beacon, error) {
	written, given := merged(settings).Lookup("percent")
	if !given {
		return nil, errors.New("it needs a percent")
	}
	percent, err := parsePercent(written)
	return memoryUsage{percent}, err
}

func (m memoryUsage) Check(*module.Call) ([]Reading, error) {
	info, err := os.ReadFile("/proc/meminfo")
	if err != nil {
		return nil, err
	}
	sizes := map[string]float64{}
	for line := range strings.Lines(string(info)) {
		if fields := strings.Fields(line); len(fields) > 1 {
			sizes[fields[0]], _ = strconv.ParseFloat(fields[1], 64)
		}
	}
	available, known := sizes["MemAvailable:"]
	if !known {
		available = sizes["MemFree:"] + sizes["Buffers:"] + sizes["Cached:"]
	}
	if percent := share(sizes["MemTotal:"]-available, sizes["MemTotal:"]); percent >= m.percent {
		return []Reading{{Data: value.DictOf("memusage", percent)}}, nil
	}
	return nil, nil
}
