package state

import (
	"fmt"

	"github.com/brine-sh/brine/internal/data/value"
)

// BeaconMaker is Salt's mod_beacon. From a state's arguments and its beacon_data, it gives the kind and settings of a
// beacon that watches what the state manages.
type BeaconMaker func(kwargs, data *value.Dict) (kind string, settings *value.Dict)

// WithBeacon lets the function's states say beacon: True. The engine then keeps that and beacon_data to itself.
func (f *Function) WithBeacon(maker BeaconMaker) *Function {
	f.Beacon = maker
	return f
}

// BeaconSettings returns defaults, given as keys and values in turn, with what a state's beacon_data says of them.
func BeaconSettings(data *value.Dict, defaults ...any) *value.Dict {
	settings := value.DictOf(defaults...)
	for _, key := range settings.Keys() {
		if given, ok := data.Lookup(key); ok {
			settings.Set(key, given)
		}
	}
	return settings
}

func isBeaconArgument(function *Function, name string) bool {
	return function.Beacon != nil && (name == "beacon" || name == "beacon_data")
}

// addBeacons runs last, so that the beacons do not report the run's own changes.
func (r *run) addBeacons() {
	for _, chunk := range r.journal.chunks {
		if !chunk.Low.Has("beacon") || r.stopped {
			continue
		}
		function, err := r.resolve(chunk)
		if _, refused := r.refuse(chunk); refused || err != nil || function.Beacon == nil {
			continue
		}
		adder := *chunk
		adder.ID, adder.Fun, adder.Index, adder.Low = "beacon_"+chunk.ID, "mod_beacon", -1, chunk.Low.Clone()
		adder.Low.Delete("check_cmd")
		if r.journal.tagged(adder.Tag()) == nil {
			r.record(&adder, r.withRetries(&adder, function, function.Beacon.plan))
		}
	}
}

func (maker BeaconMaker) plan(step *Step, kwargs *value.Dict) (Plan, error) {
	if !value.Truth(step.Low.Get("beacon")) {
		return Plan{Comment: "Not adding beacon."}, nil
	}
	given := step.Low.Get("beacon_data")
	data, ok := given.(*value.Dict)
	if !ok && given != nil {
		return Plan{}, fmt.Errorf("'beacon_data' must be a mapping, not a value of type %s", value.TypeName(given))
	}
	kind, settings := maker(kwargs, data.DeepCopy())
	name := "beacon_" + kind + "_" + value.Str(kwargs.Get("name"))
	settings.Update(BeaconSettings(data, "interval", 60))
	settings.Update(value.DictOf("name", name, "beacon_module", kind))
	plan, err := step.Plan("beacon.present", settings)
	if err != nil {
		return plan, err
	}
	result := step.CarryOut(plan)
	result.Extra = value.DictOf("name", name)
	return Plan{Result: &result}, nil
}
