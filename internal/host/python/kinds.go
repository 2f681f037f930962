package python

import (
	"path/filepath"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
)

// The kinds of Python code that are loaded, by the names of their folders.
const (
	kindBeacons     = "beacons"
	kindEngines     = "engines"
	kindGrains      = "grains"
	kindModules     = "modules"
	kindPillar      = "pillar"
	kindRenderers   = "renderers"
	kindReturners   = "returners"
	kindRunners     = "runners"
	kindSDB         = "sdb"
	kindSerializers = "serializers"
	kindStates      = "states"
	kindTops        = "tops"
	kindUtils       = "utils"
)

// kinds gives each kind's settings: the one that adds folders, which also names an extension's entry point of the old
// form, and the one that lists files not to load.
var kinds = map[string]struct{ dirs, disable string }{
	kindBeacons:     {"beacons_dirs", "disable_beacons"},
	kindEngines:     {"engines_dirs", "disable_engines"},
	kindGrains:      {"grains_dirs", "disable_grains"},
	kindModules:     {"module_dirs", "disable_modules"},
	kindPillar:      {"pillar_dirs", "disable_pillars"},
	kindRenderers:   {"render_dirs", "disable_renders"},
	kindReturners:   {"returner_dirs", "disable_returners"},
	kindRunners:     {"runner_dirs", "disable_runners"},
	kindSDB:         {"sdb_dirs", "disable_sdbs"},
	kindSerializers: {"serializers_dirs", "disable_serializers"},
	kindStates:      {"states_dirs", "disable_states"},
	kindTops:        {"top_dirs", "disable_tops"},
	kindUtils:       {"utils_dirs", "disable_utils"},
}

// places says where a host's custom code lies.
type places struct {
	// synced is the only folder that a sync writes. extension_modules may hold users' only copy, or Salt's cache.
	synced string
	// folders lists each kind's, the strongest first.
	folders map[string][]string
	// disabled lists each kind's files that are never loaded, without .py.
	disabled map[string][]string
}

func placesOf(cfg *config.Config) places {
	found := places{
		synced:  filepath.Join(cfg.DataDir(), "extmods"),
		folders: map[string][]string{}, disabled: map[string][]string{},
	}
	for kind, settings := range kinds {
		found.disabled[kind] = value.Strings(cfg.Opts.Get(settings.disable))
		var folders []string
		for _, parent := range value.Strings(cfg.Opts.Get("module_dirs")) {
			folders = append(folders, filepath.Join(parent, kind), filepath.Join(parent, "_"+kind))
		}
		folders = append(folders, value.Strings(cfg.Opts.Get(settings.dirs))...)
		folders = append(folders, filepath.Join(found.synced, kind))
		if extensions := cfg.Opts.GetString("extension_modules"); extensions != "" {
			folders = append(folders, filepath.Join(extensions, kind))
		}
		for _, folder := range folders {
			// A module may change its working directory.
			if absolute, err := filepath.Abs(folder); err == nil {
				found.folders[kind] = append(found.folders[kind], absolute)
			}
		}
	}
	return found
}
