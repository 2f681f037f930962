package file

import (
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
)

// inotifyBeacon watches a state's path. More settings are given as keys and defaults in turn.
func inotifyBeacon(kwargs, data *value.Dict, more ...any) (string, *value.Dict) {
	watch := state.BeaconSettings(data, append([]any{"mask", value.NewList("create", "delete", "modify")}, more...)...)
	settings := value.DictOf("files", value.DictOf(hostfs.ExpandUser(kwargs.GetString("name")), watch))
	settings.Update(state.BeaconSettings(data, "coalesce", false))
	return "inotify", settings
}

func fileBeacon(kwargs, data *value.Dict) (string, *value.Dict) { return inotifyBeacon(kwargs, data) }

func directoryBeacon(kwargs, data *value.Dict) (string, *value.Dict) {
	return inotifyBeacon(kwargs, data, "auto_add", true, "recurse", true, "exclude", value.NewList())
}
