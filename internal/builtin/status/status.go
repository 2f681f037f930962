// Package status reports how the host is doing, mostly from /proc.
package status

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
	"github.com/shirou/gopsutil/v4/host"
	"github.com/shirou/gopsutil/v4/load"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Functions returns the status functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "status.time", Summary: "Return the local time as text.", Example: "{format: '%Y-%m-%d'}",
		}, now),
		module.Declare(decl.Doc{Name: "status.uptime", Summary: "Return when the host booted, and how long ago."}, uptime),
		module.Declare(decl.Doc{Name: "status.loadavg", Summary: "Return the load averages."}, loadAverage),
		module.Declare(decl.Doc{Name: "status.nproc", Summary: "Return the number of usable processors."},
			func(*module.Call, module.NoArgs) (any, error) { return runtime.NumCPU(), nil }),
		module.Declare(decl.Doc{Name: "status.w", Summary: "List who is logged in, and what they run."}, logins),
		fromFile("status.version", "Return the kernel's version line.", "/proc/version",
			func(text string) any { return strings.TrimSpace(text) }),
		fromFile("status.meminfo", "Return the kernel's memory figures.", "/proc/meminfo", byLine(memoryLine)),
		fromFile("status.vmstats", "Return the virtual memory counters.", "/proc/vmstat", byLine(counterLine)),
		fromFile("status.cpustats", "Return the processor and interrupt counters.", "/proc/stat", byLine(processorLine)),
		fromFile("status.diskstats", "Return each disk's counters.", "/proc/diskstats", byLine(diskLine)),
		fromFile("status.netdev", "Return each network interface's counters.", "/proc/net/dev", interfaceCounters),
		fromFile("status.cpuinfo", "Describe the processor.", "/proc/cpuinfo", processor),
		fromFile("status.netstats", "Return the network protocols' counters.", "/proc/net/netstat", protocolCounters),
		module.Declare(decl.Doc{
			Name: "status.all_status", Summary: "Return what the other status functions report, by their names.",
		}, everything),
		module.Declare(decl.Doc{
			Name: "status.custom", Summary: "Return the figures that settings such as status.cpustats.custom list.",
		}, chosen),
		module.Declare(decl.Doc{
			Name: "status.extensions", Summary: "Return the state of each engine and returner, and fail if one is failing.",
		}, extensions),
	}
}

func now(_ *module.Call, args struct {
	Format string `arg:"format" default:"%A, %d. %B %Y %I:%M%p" help:"A strftime format."`
}) (any, error) {
	return timefmt.Format(time.Now(), args.Format), nil
}

func uptime(call *module.Call, _ module.NoArgs) (any, error) {
	total, err := host.UptimeWithContext(call.Context)
	if err != nil {
		return nil, err
	}
	// A host that keeps no record of logins has none.
	users, _ := host.UsersWithContext(call.Context)
	const day = 24 * 3600
	seconds, booted := int(total), time.Now().Add(-time.Duration(total)*time.Second)
	return value.DictOf(
		"seconds", seconds, "since_iso", booted.UTC().Format("2006-01-02T15:04:05.000000"), "since_t", booted.Unix(),
		"days", seconds/day, "time", fmt.Sprintf("%d:%d", seconds%day/3600, seconds%3600/60), "users", len(users),
	), nil
}

func loadAverage(call *module.Call, _ module.NoArgs) (any, error) {
	average, err := load.AvgWithContext(call.Context)
	if err != nil {
		return nil, err
	}
	return value.DictOf("1-min", average.Load1, "5-min", average.Load5, "15-min", average.Load15), nil
}

func fromFile(name, summary, path string, parse func(text string) any) *module.Function {
	return module.Declare(decl.Doc{Name: name, Summary: summary}, func(*module.Call, module.NoArgs) (any, error) {
		data, err := os.ReadFile(path)
		return parse(string(data)), err
	})
}

// byLine makes an entry of each line that has at least two words.
func byLine(entry func(words []string) (key string, item any)) func(text string) any {
	return func(text string) any {
		entries := value.NewDict()
		for line := range strings.Lines(text) {
			if words := strings.Fields(line); len(words) > 1 {
				entries.Set(entry(words))
			}
		}
		return entries
	}
}

func number(word string) any {
	if whole, err := strconv.Atoi(word); err == nil {
		return whole
	}
	return word
}

func named(names string, words []string) *value.Dict {
	counters := value.NewDict()
	for i, name := range strings.Fields(names) {
		if i < len(words) {
			counters.Set(name, number(words[i]))
		}
	}
	return counters
}

func memoryLine(words []string) (string, any) {
	figure := value.DictOf("value", words[1])
	if len(words) > 2 {
		figure.Set("unit", words[2])
	}
	return strings.TrimSuffix(words[0], ":"), figure
}

func counterLine(words []string) (string, any) {
	return words[0], number(words[1])
}

func processorLine(words []string) (string, any) {
	if words[0] == "cpu" {
		return words[0], named("user nice system idle iowait irq softirq steal", words[1:])
	}
	listName, isList := map[string]string{"intr": "irqs", "softirq": "softirqs"}[words[0]]
	if !isList {
		return counterLine(words)
	}
	counts := value.NewList()
	for _, word := range words[2:] {
		counts.Append(number(word))
	}
	return words[0], value.DictOf("total", number(words[1]), listName, counts)
}

func diskLine(words []string) (string, any) {
	counters := named(`major minor device reads_issued reads_merged sectors_read ms_spent_reading writes_completed
		writes_merged sectors_written ms_spent_writing io_in_progress ms_spent_in_io weighted_ms_spent_in_io`, words)
	return value.Str(counters.Get("device")), counters
}

func interfaceCounters(text string) any {
	interfaces := value.NewDict()
	for line := range strings.Lines(text) {
		if name, rest, ok := strings.Cut(strings.TrimSpace(line), ":"); ok {
			counters := named(`rx_bytes rx_packets rx_errs rx_drop rx_fifo rx_frame rx_compressed rx_multicast
				tx_bytes tx_packets tx_errs tx_drop tx_fifo tx_colls tx_carrier tx_compressed`, strings.Fields(rest))
			counters.Set("iface", name)
			interfaces.Set(name, counters)
		}
	}
	return interfaces
}

func processor(text string) any {
	facts := value.NewDict()
	for line := range strings.Lines(text) {
		key, rest, ok := strings.Cut(line, ":")
		if key = strings.TrimSpace(key); key == "flags" {
			facts.Set(key, value.From(strings.Fields(rest)))
		} else if ok {
			facts.Set(key, strings.TrimSpace(rest))
		}
	}
	return facts
}
