package beacon

import (
	"errors"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

type packageSettings struct {
	_ struct{} `under:"beacons:NAME"`

	Names   []string `arg:"pkgs,required" help:"For pkg: the packages to watch."`
	Refresh bool     `arg:"refresh" help:"For pkg: refresh the repositories' lists at each check."`
}

// packages reports a package that is installed, removed or gets an upgrade. The first check only takes stock.
type packages struct {
	packageSettings
	statuses map[string]string
}

func newPackages(settings []any) (Beacon, error) {
	picked, err := decl.Pick[packageSettings](merged(settings))
	return &packages{picked, map[string]string{}}, err
}

func (p *packages) Check(call *module.Call) (readings []Reading, failures error) {
	for _, name := range p.Names {
		status, version, err := p.statusOf(call, name)
		if err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		if last := p.statuses[name]; last != "" && last != status {
			readings = append(readings, Reading{
				Data: value.DictOf("pkg", name, "version", version, "status", status), Change: true,
			})
		}
		p.statuses[name] = status
	}
	return readings, failures
}

func (p *packages) statusOf(call *module.Call, name string) (status string, version any, err error) {
	installed, err := call.Invoke("pkg.version", []any{name}, nil)
	if err != nil || !value.Truth(installed) {
		return "not-installed", nil, err
	}
	latest, err := call.Invoke("pkg.latest_version", []any{name}, value.DictOf("refresh", p.Refresh))
	if value.Truth(latest) {
		return "upgrade", latest, err
	}
	return "installed", installed, err
}
