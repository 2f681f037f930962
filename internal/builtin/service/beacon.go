package service

import (
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

func statusBeacon(kwargs, data *value.Dict) (string, *value.Dict) {
	watch := state.BeaconSettings(data, "onchangeonly", true, "delay", 0, "emitatstartup", false, "uncleanshutdown", nil)
	return "service", value.DictOf("services", value.DictOf(kwargs.GetString("name"), watch))
}
