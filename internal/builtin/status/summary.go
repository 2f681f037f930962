package status

import (
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// protocolCounters reads pairs of lines: the names of a protocol's counters, and then their figures.
func protocolCounters(text string) any {
	protocols, lines := value.NewDict(), strings.Split(text, "\n")
	for i := 0; i+1 < len(lines); i += 2 {
		protocol, names, _ := strings.Cut(lines[i], ":")
		_, figures, _ := strings.Cut(lines[i+1], ":")
		protocols.Set(protocol, named(names, strings.Fields(figures)))
	}
	return protocols
}

func everything(call *module.Call, _ module.NoArgs) (any, error) {
	all := value.NewDict()
	for name := range strings.FieldsSeq(
		"cpuinfo cpustats diskstats diskusage loadavg meminfo netdev netstats uptime vmstats w") {
		report, err := call.Invoke("status."+name, nil, nil)
		if err != nil {
			return nil, err
		}
		all.Set(name, report)
	}
	return all, nil
}

// chosen reads settings such as "status.cpustats.custom: [cpu, ctxt]", from the pillar and then the configuration.
func chosen(call *module.Call, _ module.NoArgs) (any, error) {
	pillar, err := call.Pillar()
	if err != nil {
		return nil, err
	}
	settings, picked := pillar.GetDict("master").Clone(), value.NewDict()
	settings.Update(call.Opts())
	for key, fields := range settings.All() {
		parts := strings.Split(value.Str(key), ".")
		if len(parts) != 3 || parts[0] != "status" || parts[1] == "custom" {
			continue
		}
		report, err := call.Invoke("status."+parts[1], nil, nil)
		if err != nil {
			return nil, err
		}
		figures, _ := report.(*value.Dict)
		for _, field := range value.Listify(fields) {
			picked.Set(field, "UNKNOWN")
			if figures.Has(field) {
				picked.Set(field, figures.Get(field))
			}
		}
	}
	return picked, nil
}
