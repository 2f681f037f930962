package beacon

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/shirou/gopsutil/v4/disk"
	"github.com/shirou/gopsutil/v4/mem"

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

// rounded is a percentage to one decimal, as psutil gives it.
func rounded(percent float64) float64 { return math.Round(10*percent) / 10 }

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
			if match == nil {
				continue
			}
			usage, err := disk.Usage(mount)
			if err != nil {
				continue // It has just been unmounted, or is closed to this user.
			}
			if percent := rounded(usage.UsedPercent); percent >= limit.percent {
				readings = append(readings, Reading{Data: value.DictOf("diskusage", percent, "mount", mount)})
			}
		}
	}
	return readings, nil
}

func mountPoints() (mounts []string, err error) {
	partitions, err := disk.Partitions(true)
	seen := map[string]bool{}
	for _, partition := range partitions {
		if !seen[partition.Mountpoint] {
			seen[partition.Mountpoint] = true
			mounts = append(mounts, partition.Mountpoint)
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
	memory, err := mem.VirtualMemory()
	if err != nil {
		return nil, err
	}
	if percent := rounded(100 - 100*float64(memory.Available)/float64(memory.Total)); percent >= m.percent {
		return []Reading{{Data: value.DictOf("memusage", percent)}}, nil
	}
	return nil, nil
}
