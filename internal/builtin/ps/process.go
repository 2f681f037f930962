package ps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/retry"
)

// known gives the zero value for a fact about a process that has ended, or that is not ours to read.
func known[T any](fact T, _ error) T { return fact }

func listIDs(call *module.Call, _ module.NoArgs) (any, error) {
	return process.PidsWithContext(call.Context)
}

// matching leaves out this process, whose own command line may hold the pattern.
func matching(ctx context.Context, pattern, user string, full bool) (ids []int, _ error) {
	compiled, err := pyre.Compile(pattern, 0)
	if err != nil {
		return nil, err
	}
	all, err := process.ProcessesWithContext(ctx)
	for _, p := range all {
		text := p.Name
		if full {
			text = p.Cmdline
		}
		match, err := compiled.Search(known(text()))
		if err != nil {
			return nil, err
		}
		if match != nil && int(p.Pid) != os.Getpid() && (user == "" || user == known(p.Username())) {
			ids = append(ids, int(p.Pid))
		}
	}
	return ids, err
}

type selection struct {
	Pattern string `arg:"pattern,required" help:"Text to find in the process's name."`
	User    string `arg:"user" help:"Only this user's processes."`
}

type wholeLine struct {
	Full bool `arg:"full" help:"Look in the whole command line."`
}

func find(call *module.Call, args struct {
	selection
	wholeLine
	IsRegexp bool `arg:"pattern_is_regex" help:"The pattern is a regular expression."`
}) (any, error) {
	if !args.IsRegexp {
		args.Pattern = pyre.Escape(args.Pattern)
	}
	ids, err := matching(call.Context, args.Pattern, args.User, args.Full)
	if ids == nil {
		return nil, err
	}
	return ids, err
}

func idLines(call *module.Call, args struct {
	Pattern string `arg:"sig,required" help:"A regular expression."`
}) (any, error) {
	ids, err := matching(call.Context, args.Pattern, "", true)
	return strings.Join(value.Strings(value.From(ids)), "\n"), err
}

type signalling struct {
	Signal int `arg:"signal" default:"15" help:"The signal's number."`
}

func (s signalling) send(id int) (existed bool, err error) {
	// To the kernel, other numbers mean whole groups of processes.
	if id <= 0 || id > math.MaxInt32 {
		return false, fmt.Errorf("%d is not the id of a process", id)
	}
	if err = syscall.Kill(id, syscall.Signal(s.Signal)); errors.Is(err, syscall.ESRCH) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("the process %d cannot be signalled: %w", id, err)
	}
	return true, nil
}

type identified struct {
	ID int `arg:"pid,required" help:"The process's id."`
}

func signalOne(_ *module.Call, args struct {
	identified
	signalling
}) (any, error) {
	return args.send(args.ID)
}

func signalMatching(call *module.Call, args struct {
	selection
	signalling
	wholeLine
}) (any, error) {
	if args.Pattern == "" && args.User == "" {
		return nil, errors.New("an empty pattern would signal every process")
	}
	ids, err := matching(call.Context, pyre.Escape(args.Pattern), args.User, args.Full)
	var signalled []int
	for _, id := range ids {
		existed, sendErr := args.send(id)
		err = errors.Join(err, sendErr)
		if existed {
			signalled = append(signalled, id)
		}
	}
	if signalled == nil {
		return nil, err
	}
	return value.DictOf("killed", signalled), err
}

func commands(call *module.Call, _ module.NoArgs) (any, error) {
	all, err := process.ProcessesWithContext(call.Context)
	byID := value.NewDict()
	for _, p := range all {
		command := cmp.Or(known(p.Cmdline()), "["+known(p.Name())+"]")
		byID.Set(strconv.Itoa(int(p.Pid)), value.DictOf("user", known(p.Username()), "cmd", command))
	}
	return byID, err
}

// statusOf uses the words of Python's psutil.
func statusOf(p *process.Process) string {
	status := strings.Join(known(p.Status()), "")
	return cmp.Or(map[string]string{
		process.Sleep: "sleeping", process.Stop: "stopped", process.Blocked: "disk-sleep",
	}[status], status)
}

func facts(p *process.Process) map[string]any {
	times, sizes := value.NewDict(), value.NewDict()
	if t := known(p.Times()); t != nil {
		times = value.DictOf("user", t.User, "system", t.System, "iowait", t.Iowait)
	}
	if m := known(p.MemoryInfo()); m != nil {
		sizes = value.DictOf("rss", m.RSS, "vms", m.VMS)
	}
	return map[string]any{
		"pid": p.Pid, "ppid": known(p.Ppid()), "name": known(p.Name()), "exe": known(p.Exe()), "cwd": known(p.Cwd()),
		"cmdline": known(p.CmdlineSlice()), "username": known(p.Username()), "num_threads": known(p.NumThreads()),
		"status":      statusOf(p),
		"create_time": float64(known(p.CreateTime())) / 1000, "cpu_times": times, "memory_info": sizes,
	}
}

func describe(call *module.Call, args struct {
	identified
	Wanted []string `arg:"attrs" help:"The facts to return. The default is all."`
}) (any, error) {
	p, err := process.NewProcessWithContext(call.Context, int32(min(max(args.ID, 0), math.MaxInt32)))
	if err != nil {
		return nil, fmt.Errorf("there is no process %d: %w", args.ID, err)
	}
	all := facts(p)
	if len(args.Wanted) == 0 {
		return all, nil
	}
	picked := value.NewDict()
	for _, name := range args.Wanted {
		fact, ok := all[name]
		if !ok {
			return nil, fmt.Errorf("brine has no '%s' of a process, only %s", name,
				strings.Join(slices.Sorted(maps.Keys(all)), ", "))
		}
		picked.Set(name, value.From(fact))
	}
	return picked, nil
}

func secondsUsed(p *process.Process) float64 {
	if times := known(p.Times()); times != nil {
		return times.User + times.System
	}
	return 0
}

func top(call *module.Call, args struct {
	Count    int           `arg:"num_processes" default:"5" help:"How many to list."`
	Interval time.Duration `arg:"interval" default:"3" help:"How many seconds to measure for."`
}) (any, error) {
	all, err := process.ProcessesWithContext(call.Context)
	used := map[int32]float64{}
	for _, p := range all {
		used[p.Pid] = -secondsUsed(p)
	}
	if err := retry.Pause(call.Context, args.Interval); err != nil {
		return nil, err
	}
	for _, p := range all {
		used[p.Pid] += secondsUsed(p)
	}
	slices.SortStableFunc(all, func(a, b *process.Process) int { return cmp.Compare(used[b.Pid], used[a.Pid]) })
	busiest := value.NewList()
	for _, p := range all[:min(max(args.Count, 0), len(all))] {
		f := facts(p)
		busiest.Append(value.DictOf("cmd", f["cmdline"], "user", f["username"], "status", f["status"], "pid", p.Pid,
			"create_time", f["create_time"], "cpu", f["cpu_times"], "mem", f["memory_info"]))
	}
	return busiest, err
}
