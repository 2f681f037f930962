package beacon

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// status reports what status functions return: for each function's name, all of it or some fields.
type status struct{ wanted *value.Dict }

func newStatus(settings []any) (Beacon, error) {
	wanted := merged(settings)
	if wanted.Len() == 0 {
		wanted = value.DictOf("loadavg", "all", "cpustats", "all", "meminfo", "all", "vmstats", "all", "time", "all")
	}
	return status{wanted}, nil
}

func (s status) Check(call *module.Call) (_ []Reading, failures error) {
	report := value.NewDict()
	for name, fields := range s.wanted.All() {
		all, err := call.Invoke("status."+value.Str(name), nil, nil)
		if err != nil {
			failures = errors.Join(failures, err)
			report.Set(name, value.NewDict())
		} else {
			report.Set(name, chooseFields(all, value.Listify(fields)))
		}
	}
	stamp := time.Now().UTC().Format("2006-01-02T15:04:05.000000")
	return []Reading{{Tag: stamp, Data: value.DictOf("data", report)}}, failures
}

func chooseFields(all any, fields []any) any {
	if value.Contains(fields, "all") {
		return all
	}
	byName, _ := all.(*value.Dict)
	inOrder, _ := value.AsSlice(all)
	chosen := value.NewDict()
	for _, field := range fields {
		item, found := byName.Lookup(field)
		if index, err := strconv.Atoi(value.Str(field)); err == nil && index >= 0 && index < len(inOrder) {
			item, found = inOrder[index], true
		}
		if !found {
			return fmt.Sprintf("Status beacon is incorrectly configured: %s", value.Repr(field))
		}
		chosen.Set(field, item)
	}
	return chosen
}
