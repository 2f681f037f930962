package beacon

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

type serviceSettings struct {
	_ struct{} `under:"beacons:service:services:NAME"`

	OnChange    bool    `arg:"onchangeonly" help:"Fire only when the service starts or stops."`
	EmitAtStart bool    `arg:"emitatstartup" default:"true" help:"With onchangeonly: fire at the first check too."`
	Delay       float64 `arg:"delay" help:"With onchangeonly: seconds to wait before a change is reported."`
	// PIDFile, if it outlives the service, shows that the service did not stop cleanly.
	PIDFile string `arg:"uncleanshutdown" help:"The service's pid file. The event of a stopped service then says whether that was left behind."`
}

type service struct {
	serviceSettings
	name string
	// running is nil before the first check. changed is when it last changed, until that is reported.
	running any
	changed time.Time
}

type services []*service

func newServices(settings []any) (Beacon, error) {
	table := merged(settings).GetDict("services")
	if table == nil {
		return nil, errors.New("it needs services, as a mapping by name")
	}
	var all services
	for name, written := range table.All() {
		own, ok := written.(*value.Dict)
		if !ok && written != nil {
			return nil, fmt.Errorf("the settings of %s must be a mapping", value.Str(name))
		}
		picked, err := decl.Pick[serviceSettings](own)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", value.Str(name), err)
		}
		all = append(all, &service{serviceSettings: picked, name: value.Str(name)})
	}
	return all, nil
}

func (all services) Check(call *module.Call) (readings []Reading, failures error) {
	for _, s := range all {
		running, err := call.Invoke("service.status", []any{s.name}, nil)
		if err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		if !s.isNews(running, time.Now()) {
			continue
		}
		status := value.DictOf("running", running)
		if s.PIDFile != "" && !value.Truth(running) {
			_, err := os.Stat(s.PIDFile)
			status.Set("uncleanshutdown", err == nil)
		}
		readings = append(readings, Reading{
			Tag: s.name, Data: value.DictOf(s.name, status, "service_name", s.name), Change: s.OnChange,
		})
	}
	return readings, failures
}

func (s *service) isNews(running any, now time.Time) bool {
	if !s.OnChange {
		return true
	}
	if !value.Equal(running, s.running) && (s.running != nil || s.EmitAtStart) {
		s.changed = now
	}
	s.running = running
	if s.changed.IsZero() || now.Sub(s.changed).Seconds() < s.Delay {
		return false
	}
	s.changed = time.Time{}
	return true
}
