package python

import (
	"errors"
	"fmt"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/beacon"
	"github.com/brine-sh/brine/internal/lang/module"
)

// BeaconNames implements beacon.Custom.
func (b *Bridge) BeaconNames(call *module.Call) ([]string, error) {
	return ownersOf("beacon", b.withCustomNames(call, kindBeacons, nil)), nil
}

// Beacon implements beacon.Custom.
func (b *Bridge) Beacon(call *module.Call, name string, builtIn bool) (beacon.Maker, error) {
	found, err := b.defineUnless(call, kindBeacons, name+".beacon", builtIn)
	if found == nil {
		return nil, err
	}
	return func(settings []any) (beacon.Beacon, error) {
		made := &customBeacon{
			bridge: b, name: found.name, settings: value.NewList(settings...), job: &job{id: int(b.jobs.Add(1))},
		}
		if !found.functions.Has("validate") {
			return made, nil
		}
		validate := definition{found.file, found.description, name + ".validate", "validate"}
		verdict, err := b.newExchange(call, kindBeacons,
			validate.name).withLoadTimeout().run(validate.request("function", "args", value.Tuple{made.settings}))
		if parts := value.Listify(verdict); err == nil && (len(parts) == 0 || !value.Truth(parts[0])) {
			err = fmt.Errorf("%s refused the configuration: %s", validate.name,
				value.Str(append([]any{nil}, parts...)[len(parts)]))
		}
		return made, err
	}, nil
}

// customBeacon has a process of its own, since beacons keep what they last saw in __context__ and in globals.
type customBeacon struct {
	bridge   *Bridge
	name     string
	settings *value.List
	job      *job
	worker   *process
}

// Check implements beacon.Beacon.
func (c *customBeacon) Check(call *module.Call) ([]beacon.Reading, error) {
	found, err := c.bridge.define(call, kindBeacons, c.name, false)
	if found == nil {
		return nil, errors.Join(fmt.Errorf("%s can no longer be loaded", c.name), err)
	}
	x := c.bridge.newExchange(call, kindBeacons, c.name).withLoadTimeout()
	if c.worker != nil && (c.worker.library.stamp != x.library.stamp || !c.worker.alive()) {
		_ = c.Close()
	}
	if c.worker == nil {
		if c.worker, err = startProcess(call.Context, c.bridge.settings, c.bridge.log); err != nil {
			return nil, err
		}
		c.worker.library = x.library
	}
	returned, err := x.runOn(c.worker, c.job, found.request("function", "args", value.Tuple{c.settings}))
	if _, broken := errors.AsType[*brokenError](err); broken {
		c.worker = nil
	}
	if err != nil {
		return nil, err
	}
	return readingsOf(returned)
}

func readingsOf(returned any) (readings []beacon.Reading, err error) {
	for _, item := range value.Listify(returned) {
		data, ok := item.(*value.Dict)
		if !ok {
			return nil, fmt.Errorf("a beacon must return a list of mappings, and one item is of type %s",
				value.TypeName(item))
		}
		// Nothing says that it will be repeated, so none may be dropped as stale.
		reading := beacon.Reading{Data: data, Change: true}
		if tag, given := data.Delete("tag"); given {
			reading.Tag = value.Str(tag)
		}
		readings = append(readings, reading)
	}
	return readings, nil
}

// Close implements io.Closer.
func (c *customBeacon) Close() error {
	if c.worker != nil {
		c.worker.retire()
		c.worker = nil
	}
	return nil
}
