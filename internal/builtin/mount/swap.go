package mount

import (
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
)

type swapArg struct {
	Name string `arg:"name,required" help:"The device or file."`
}

func swaps() (*value.Dict, error) {
	lines, err := hostfs.ReadLines("/proc/swaps")
	all := value.NewDict()
	for i, line := range lines {
		if f := strings.Fields(line); i > 0 && len(f) == 5 {
			all.Set(unescape(f[0]), value.DictOf("type", f[1], "size", f[2], "used", f[3], "priority", f[4]))
		}
	}
	return all, err
}

// inUse returns nil for what is not active swap.
func (a swapArg) inUse(call *module.Call) (*value.Dict, error) {
	all, err := swaps()
	return all.GetDict(resolve(call.Context, a.Name)), err
}

func swapOn(call *module.Call, args struct {
	swapArg
	Priority *int `arg:"priority" help:"Swap with a higher one is used first."`
}) (any, error) {
	stats, err := args.inUse(call)
	if stats != nil || err != nil {
		return value.DictOf("stats", stats, "new", false), err
	}
	argv := []string{"swapon"}
	if args.Priority != nil {
		argv = append(argv, "--priority", strconv.Itoa(*args.Priority))
	}
	if err := run(call.Context, "", append(argv, "--", args.Name)...); err != nil {
		return nil, err
	}
	stats, err = args.inUse(call)
	return value.DictOf("stats", stats, "new", true), err
}

func swapOff(call *module.Call, args swapArg) (any, error) {
	if stats, err := args.inUse(call); stats == nil {
		return nil, err
	}
	return true, run(call.Context, "", "swapoff", "--", args.Name)
}
