package ps

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/disk"
	"github.com/shirou/gopsutil/v4/host"
	"github.com/shirou/gopsutil/v4/net"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
)

func processorTimes(call *module.Call, args struct {
	Each bool `arg:"per_cpu" help:"Return a list, with the figures of each processor."`
}) (any, error) {
	all, err := cpu.TimesWithContext(call.Context, args.Each)
	listed := make([]any, len(all))
	for i, t := range all {
		listed[i] = value.DictOf("user", t.User, "nice", t.Nice, "system", t.System, "idle", t.Idle, "iowait", t.Iowait,
			"irq", t.Irq, "softirq", t.Softirq, "steal", t.Steal, "guest", t.Guest, "guest_nice", t.GuestNice)
	}
	if args.Each || len(listed) == 0 {
		return listed, err
	}
	return listed[0], err
}

func networkCounters(call *module.Call, args struct {
	Name string `arg:"interface" help:"One interface. The default is the sum of all."`
}) (any, error) {
	all, err := net.IOCountersWithContext(call.Context, args.Name != "")
	for _, c := range all {
		if args.Name == "" || c.Name == args.Name {
			return value.DictOf("bytes_sent", c.BytesSent, "bytes_recv", c.BytesRecv, "packets_sent", c.PacketsSent,
				"packets_recv", c.PacketsRecv, "errin", c.Errin, "errout", c.Errout, "dropin", c.Dropin,
				"dropout", c.Dropout), err
		}
	}
	return false, err
}

func diskCounters(call *module.Call, args struct {
	Name string `arg:"device" help:"One device, such as sda1. The default is the sum of all disks."`
}) (any, error) {
	all, err := disk.IOCountersWithContext(call.Context)
	totals := map[string]uint64{}
	for name, c := range all {
		// Only whole disks are in /sys/block. Their figures hold those of their partitions.
		if name != args.Name && (args.Name != "" || !hostfs.Exists("/sys/block/"+strings.ReplaceAll(name, "/", "!"))) {
			continue
		}
		for key, figure := range map[string]uint64{
			"read_count": c.ReadCount, "write_count": c.WriteCount, "read_bytes": c.ReadBytes,
			"write_bytes": c.WriteBytes, "read_time": c.ReadTime,
			"write_time": c.WriteTime, "read_merged_count": c.MergedReadCount,
			"write_merged_count": c.MergedWriteCount, "busy_time": c.IoTime,
		} {
			totals[key] += figure
		}
	}
	if len(totals) == 0 {
		return false, err
	}
	return totals, err
}

func loggedIn(call *module.Call, _ module.NoArgs) (any, error) {
	users, err := host.UsersWithContext(call.Context)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	listed := value.NewList()
	for _, user := range users {
		listed.Append(value.DictOf("name", user.User, "terminal", user.Terminal, "host", user.Host,
			"started", float64(user.Started)))
	}
	return listed, err
}
