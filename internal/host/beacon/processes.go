package beacon

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// processes is the ps beacon.
type processes struct {
	Wanted *value.Dict `arg:"processes,required"`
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
	const cutAt = 15 // the kernel's limit on a name
	entries, err := os.ReadDir("/proc")
	names := map[string]bool{}
	for _, entry := range entries {
		if first := entry.Name()[0]; first < '0' || first > '9' {
			continue
		}
		comm, _ := os.ReadFile("/proc/" + entry.Name() + "/comm") // it may have just ended
		name := strings.TrimSuffix(string(comm), "\n")
		names[name] = true
		if len(name) >= cutAt {
			line, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline")
			program, _, _ := strings.Cut(string(line), "\x00")
			if whole := filepath.Base(program); strings.HasPrefix(whole, name) {
				names[whole] = true
			}
		}
	}
	return names, err
}
