package dig

import (
	"strconv"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

func serial(call *module.Call, args struct {
	Zone   string `arg:"zone" help:"The zone, for a serial of its own."`
	Update bool   `arg:"update" help:"Advance the serial, and store it."`
}) (any, error) {
	grain := "dnsserial"
	if args.Zone != "" {
		grain += "_" + args.Zone
	}
	stored, _ := strconv.Atoi(value.Str(call.Grains().Get(grain)))
	if stored > 0 && !args.Update {
		return strconv.Itoa(stored), nil
	}
	today, _ := strconv.Atoi(time.Now().Format("20060102") + "01")
	next := strconv.Itoa(max(stored+1, today))
	if !args.Update {
		return next, nil
	}
	_, err := call.Invoke("grains.setval", []any{grain, next}, nil)
	return next, err
}
