package status

import (
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/health"
	"github.com/brine-sh/brine/internal/lang/module"
)

func extensions(call *module.Call, _ module.NoArgs) (any, error) {
	entries, err := health.Read(call.Host.DataDir)
	byKind := value.NewDict()
	for _, each := range entries {
		described := value.DictOf("state", each.State, "since", each.Since.UTC().Format(time.RFC3339))
		if each.State == health.Failing {
			described.Set("error", each.Cause)
			call.SetRetcode(1)
		}
		if !byKind.Has(each.Kind) {
			byKind.Set(each.Kind, value.NewDict())
		}
		byKind.GetDict(each.Kind).Set(each.Name, described)
	}
	return byKind, err
}
