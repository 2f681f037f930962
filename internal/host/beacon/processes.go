package beacon

import (
	"github.com/shirou/gopsutil/v4/process"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// processes is the ps beacon.
type processes struct {
	_ struct{} `under:"beacons:NAME"`

	Wanted *value.Dict `arg:"processes,required" help:"For ps: 'running' or 'stopped', by the name of a process. It fires while the process is so."`
}

func newProcesses(settings []any) (Beacon, error) { return decl.Pick[processes](merged(settings)) }

func (p processes) Check(*module.Call) (readings []Reading, err error) {
	running, err := processNames()
	if err != nil {
		return nil, err
	}
	for name, condition := range p.Wanted.All() {
		var news any
		switch found := running[value.Str(name)]; {
		case found != (value.Str(condition) == "running"):
			continue
		case found:
			news = "Running"
		case value.Str(condition) == "stopped":
			news = "Stopped"
		default:
			news = false
		}
		readings = append(readings, Reading{Data: value.DictOf(name, news)})
	}
	return readings, nil
}

func processNames() (map[string]bool, error) {
	pids, err := process.Pids()
	names := map[string]bool{}
	for _, pid := range pids {
		if name, err := (&process.Process{Pid: pid}).Name(); err == nil { // It may have just ended.
			names[name] = true
		}
	}
	return names, err
}
