// Package beacon watches a host, and reports what it sees as events.
package beacon

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Beacon is one configured beacon. Only one goroutine uses it. If it holds resources it is also an io.Closer, but it
// takes none before its first Check.
type Beacon interface {
	// Check is called once per interval.
	Check(call *module.Call) ([]Reading, error)
}

// Reading is one event from a beacon.
type Reading struct {
	// Tag follows salt/beacon/ID/NAME/.
	Tag  string
	Data *value.Dict
	// Change is true if it tells of a change, and so will not be repeated. Other readings go stale.
	Change bool
}

// collector is a Beacon that watches files. Between checks it is told often to keep, or drop, what has happened.
type collector interface {
	collect(keep bool) error
}

// Maker checks a beacon's settings, which are a list of mappings without those that every beacon has, and returns it.
type Maker func(settings []any) (Beacon, error)

// Custom supplies users' own beacons. A host's module.CustomCode implements it.
type Custom interface {
	// Beacon returns neither a maker nor an error if the built-in one stands.
	Beacon(call *module.Call, name string, builtIn bool) (Maker, error)
	BeaconNames(call *module.Call) ([]string, error)
}

func builtins() map[string]Maker {
	return map[string]Maker{
		"diskusage": newDiskUsage, "inotify": newInotify, "load": newLoad, "memusage": newMemoryUsage,
		"pkg": newPackages, "ps": newProcesses, "service": newServices, "status": newStatus,
	}
}

// Available lists the kinds of beacon that a host has.
func Available(call *module.Call) (names []string, err error) {
	if custom, ok := call.Host.Custom.(Custom); ok {
		names, err = custom.BeaconNames(call)
	}
	names = slices.AppendSeq(names, maps.Keys(builtins()))
	slices.Sort(names)
	return slices.Compact(names), err
}

func makerOf(call *module.Call, kind string) (Maker, error) {
	if custom, ok := call.Host.Custom.(Custom); ok {
		if maker, err := custom.Beacon(call, kind, builtins()[kind] != nil); maker != nil || err != nil {
			return maker, err
		}
	}
	if maker := builtins()[kind]; maker != nil {
		return maker, nil
	}
	return nil, fmt.Errorf("there is no beacon of the kind %q", kind)
}

// common are the settings that every beacon has.
type common struct {
	_ struct{} `under:"beacons:NAME"`

	Kind         string   `arg:"beacon_module" unset:"its name" help:"The kind of beacon, so that one kind can run under several names."`
	Enabled      bool     `arg:"enabled" default:"true" help:"Whether it runs."`
	Interval     float64  `arg:"interval" unset:"loop_interval" help:"Seconds between checks, at least 0.01."`
	RunOnce      bool     `arg:"run_once" help:"Stop after the first check."`
	PauseInState bool     `arg:"disable_during_state_run" help:"Do not check during a state run, salt-call's included. inotify drops the changes made within a second of one."`
	_            struct{} `arg:"percent" help:"For memusage: the share of memory in use at which it fires. diskusage takes such a share under each mount point, or regular expression of them, and status a list of fields, or 'all', under each function of 'status'."`
	_            struct{} `arg:"files" help:"For inotify: the paths to watch, each with the options below."`
	_            struct{} `arg:"coalesce" unset:"False" help:"For inotify: report a change that repeats within one check only once."`
	_            struct{} `arg:"services" help:"For service: the services to watch, each with the options below."`
}

// configured is a beacon with its common settings.
type configured struct {
	Beacon
	common
	name     string
	interval time.Duration
}

// Validate tells what is wrong with a beacon's configuration.
func Validate(call *module.Call, name string, written any) error {
	_, err := configure(call, name, written)
	return err
}

func configure(call *module.Call, name string, written any) (*configured, error) {
	items, err := Items(written)
	if err != nil {
		return nil, err
	}
	shared, err := decl.Pick[common](merged(items))
	if err != nil {
		return nil, err
	}
	loop, err := decl.Pick[struct {
		Seconds float64 `arg:"loop_interval" default:"1"`
	}](call.Host.Opts)
	if err != nil {
		return nil, err
	}
	const shortest, longest = 0.01, 366 * 86400
	seconds := cmp.Or(shared.Interval, loop.Seconds)
	if inRange := seconds >= shortest && seconds <= longest; !inRange {
		return nil, fmt.Errorf("an interval of %v seconds is out of range", seconds)
	}
	maker, err := makerOf(call, cmp.Or(shared.Kind, name))
	if err != nil {
		return nil, err
	}
	made, err := maker(Without(items, decl.For[common]().Names()...))
	return &configured{
		Beacon: made, common: shared, name: name, interval: time.Duration(seconds * float64(time.Second)),
	}, err
}

// Items returns a beacon's configuration as a list of mappings, from that or from the older single mapping.
func Items(written any) (items []any, err error) {
	if single, ok := written.(*value.Dict); ok {
		for key, item := range single.All() {
			items = append(items, value.DictOf(key, item))
		}
		return items, nil
	}
	items = value.Listify(written)
	for _, item := range items {
		if _, ok := item.(*value.Dict); !ok {
			return nil, errors.New("its configuration must be a list of mappings")
		}
	}
	return items, nil
}

// Without returns Items less some keys.
func Without(items []any, keys ...string) (kept []any) {
	for _, item := range items {
		rest := item.(*value.Dict).Clone()
		for _, key := range keys {
			rest.Delete(key)
		}
		if rest.Len() > 0 {
			kept = append(kept, rest)
		}
	}
	return kept
}

// Enabled tells whether Items leave their beacon switched on.
func Enabled(items []any) bool {
	enabled, given := merged(items).Lookup("enabled")
	return !given || value.Truth(enabled)
}

func merged(items []any) *value.Dict {
	all := value.NewDict()
	for _, item := range items {
		all.Update(item.(*value.Dict))
	}
	return all
}
