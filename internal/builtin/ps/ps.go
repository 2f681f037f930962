// Package ps finds and signals processes, and reports on processors and memory.
package ps

import (
	"math"
	"runtime"
	"time"

	"github.com/itchyny/timefmt-go"
	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/host"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Functions returns the ps functions, and those of status that are about processes.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{Name: "ps.get_pid_list", Summary: "List the ids of all processes."}, listIDs),
		module.Declare(decl.Doc{
			Name: "ps.pgrep", Summary: "List the ids of the processes that match, or return None.",
			Example: "{pattern: nginx}",
		}, find),
		module.Declare(decl.Doc{
			Name: "ps.pkill", Summary: "Signal the processes that match.", Example: "{pattern: nginx, signal: 1}",
		}, signalMatching),
		module.Declare(decl.Doc{
			Name: "ps.kill_pid", Summary: "Signal a process, and tell whether there was one.", Example: "{pid: 4242}",
		}, signalOne),
		module.Declare(decl.Doc{
			Name: "ps.proc_info", Summary: "Describe a process.", Example: "{pid: 1, attrs: [name, cmdline]}",
		}, describe),
		module.Declare(decl.Doc{
			Name: "ps.top", Summary: "List the processes that use the most processor time.", Example: "{num_processes: 3}",
		}, top),
		module.Declare(decl.Doc{
			Name: "status.procs", Summary: "Return each process's user and command, by its id.",
		}, commands),
		module.Declare(decl.Doc{
			Name: "status.pid", Summary: "Return the ids of the processes whose command matches, one to a line.",
			Example: "{sig: nginx}",
		}, idLines),
		module.Declare(decl.Doc{
			Name: "ps.cpu_percent", Summary: "Measure how busy the processors are.", Example: "{interval: 1}",
		}, busyShare),
		module.Declare(decl.Doc{Name: "ps.num_cpus", Summary: "Return the number of usable processors."},
			func(*module.Call, module.NoArgs) (any, error) { return runtime.NumCPU(), nil }),
		module.Declare(decl.Doc{Name: "ps.virtual_memory", Summary: "Return the use of memory, in bytes."}, memory),
		module.Declare(decl.Doc{Name: "ps.swap_memory", Summary: "Return the use of swap, in bytes."}, swap),
		module.Declare(decl.Doc{
			Name: "ps.total_physical_memory", Summary: "Return the size of memory, in bytes.",
		}, totalMemory),
		module.Declare(decl.Doc{
			Name: "ps.boot_time", Summary: "Return when the host booted.", Example: "{time_format: '%Y-%m-%d'}",
		}, bootTime),
		module.Declare(decl.Doc{
			Name: "ps.cpu_times", Summary: "Return the seconds that the processors have spent in each mode.",
			Example: "{per_cpu: true}",
		}, processorTimes),
		module.Declare(decl.Doc{
			Name:    "ps.network_io_counters",
			Summary: "Return the network's counters, or False for an unknown interface.", Example: "{interface: eth0}",
		}, networkCounters),
		module.Declare(decl.Doc{
			Name: "ps.disk_io_counters", Summary: "Return the disks' counters, or False for an unknown device.",
			Example: "{device: sda}",
		}, diskCounters),
		module.Declare(decl.Doc{Name: "ps.get_users", Summary: "List who is logged in."}, loggedIn),
		module.Declare(decl.Doc{
			Name: "ps.status", Summary: "List the processes that have a status.", Example: "{status: zombie}",
		}, withStatus),
		module.Declare(decl.Doc{
			Name: "ps.lsof", Summary: "Return a program's name, and what lsof prints for it.", Example: "{name: nginx}",
		}, openFiles),
		module.Declare(decl.Doc{
			Name: "ps.netstat", Summary: "Return some text, and the lines of netstat that hold it.",
			Example: "{name: nginx}",
		}, linesOf("netstat", "-nap")),
		module.Declare(decl.Doc{
			Name: "ps.ss", Summary: "Return some text, and the lines of ss that hold it.", Example: "{name: nginx}",
		}, linesOf("ss", "-neap")),
		module.Declare(decl.Doc{
			Name:    "ps.psaux",
			Summary: "Return a regular expression, the lines of ps aux that match it, and their count.",
			Example: "{name: 'www-data.+nginx'}",
		}, processLines),
	}
}

func tenths(share float64) float64 { return math.Round(share*10) / 10 }

func busyShare(call *module.Call, args struct {
	Interval time.Duration `arg:"interval" default:"0.1" help:"How many seconds to measure for."`
	Each     bool          `arg:"per_cpu" help:"Return a figure for each processor."`
}) (any, error) {
	shares, err := cpu.PercentWithContext(call.Context, args.Interval, args.Each)
	for i := range shares {
		shares[i] = tenths(shares[i])
	}
	if args.Each || len(shares) == 0 {
		return shares, err
	}
	return shares[0], err
}

func memory(call *module.Call, _ module.NoArgs) (any, error) {
	m, err := mem.VirtualMemoryWithContext(call.Context)
	if err != nil {
		return nil, err
	}
	return value.DictOf(
		"total", m.Total, "available", m.Available, "percent", tenths(float64(m.Total-m.Available)*100/float64(m.Total)),
		"used", m.Used, "free", m.Free, "active", m.Active, "inactive", m.Inactive, "buffers", m.Buffers,
		"cached", m.Cached, "shared", m.Shared, "slab", m.Slab,
	), nil
}

func totalMemory(call *module.Call, args module.NoArgs) (any, error) {
	figures, err := memory(call, args)
	dict, _ := figures.(*value.Dict)
	return dict.Get("total"), err
}

func swap(call *module.Call, _ module.NoArgs) (any, error) {
	s, err := mem.SwapMemoryWithContext(call.Context)
	if err != nil {
		return nil, err
	}
	return value.DictOf("total", s.Total, "used", s.Used, "free", s.Free, "percent", tenths(s.UsedPercent),
		"sin", s.Sin, "sout", s.Sout), nil
}

func bootTime(call *module.Call, args struct {
	Format string `arg:"time_format" help:"A strftime format. The default is Unix seconds."`
}) (any, error) {
	booted, err := host.BootTimeWithContext(call.Context)
	if args.Format == "" {
		return booted, err
	}
	return timefmt.Format(time.Unix(int64(booted), 0), args.Format), err
}
