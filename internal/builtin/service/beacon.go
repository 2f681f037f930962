package service

import (
	"github.com/brine-sh/brine/internal/state"
	"github.com/brine-sh/brine/internal/value"
)

func statusBeacon(kwargs, data *value.Dict) (string, *value.Dict) {
	watch := state.BeaconSettings(data, "onchangeonly", true, "delay", 0, "emitatstartup", false, "uncleanshutdown", nil)
	return "service", value.DictOf("services", value.DictOf(kwargs.GetString("name"), watch))
}
