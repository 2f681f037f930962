package ps

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

type nameArg struct {
	Name string `arg:"name,required" help:"What to look for."`
}

func openFiles(call *module.Call, args nameArg) (any, error) {
	result, err := shell.Run(call.Context, shell.Command{Argv: []string{"lsof", "-c" + args.Name}, MergeStderr: true})
	return []any{args.Name, strings.TrimSpace(result.Stdout)}, err
}

func linesOf(argv ...string) func(*module.Call, nameArg) (any, error) {
	return func(call *module.Call, args nameArg) (any, error) {
		printed, err := shell.Output(call.Context, argv...)
		found := value.NewList()
		for line := range strings.Lines(printed) {
			if strings.Contains(line, args.Name) {
				found.Append(strings.TrimSuffix(line, "\n"))
			}
		}
		return []any{args.Name, found}, err
	}
}

// processLines leaves out this process, whose own command line may hold the pattern.
func processLines(call *module.Call, args nameArg) (any, error) {
	pattern, err := pyre.Compile(args.Name, 0)
	if err != nil {
		return nil, err
	}
	printed, err := shell.Output(call.Context, "ps", "aux")
	found := value.NewList()
	for line := range strings.SplitSeq(printed, "\n") {
		match, err := pattern.Search(line)
		if err != nil {
			return nil, err
		}
		if fields := strings.Fields(line); match != nil && len(fields) > 1 && fields[1] != strconv.Itoa(os.Getpid()) {
			found.Append(line)
		}
	}
	// Salt's spelling, which scripts match.
	return []any{args.Name, found, fmt.Sprintf("%d occurence(s).", found.Len())}, err
}

func withStatus(call *module.Call, args struct {
	Status string `arg:"status,required" help:"running, sleeping, disk-sleep, idle, stopped or zombie."`
}) (any, error) {
	all, err := process.ProcessesWithContext(call.Context)
	found := value.NewList()
	for _, p := range all {
		if statusOf(p) == args.Status {
			found.Append(value.DictOf("pid", p.Pid, "name", known(p.Name())))
		}
	}
	return found, err
}
