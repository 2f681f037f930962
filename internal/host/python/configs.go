package python

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// loadConfig answers salt.config. As in Salt, any file can be read in either role, and a missing one is empty.
func (x *exchange) loadConfig(role, path string) (any, error) {
	cfg, err := config.LoadFile(config.Role(role), cmp.Or(path, filepath.Join(x.call.Host.ConfigDir, role)))
	if err != nil {
		return nil, err
	}
	return cfg.Opts, nil
}

type agentLibraryKey struct{ settings string }

// agentLibrary is what salt.loader.minion_mods loads: the modules that the agent with those settings has synced on
// this machine, then this host's own, and on a server those of its tree, so that it needs no agent beside it.
func (x *exchange) agentLibrary(opts *value.Dict) (*library, error) {
	opts = opts.Clone()
	opts.Set("id", x.call.Host.ID) // Guessing one would ask DNS.
	cfg, err := config.FromDict(config.Agent, x.call.Host.ConfigDir, opts)
	if err != nil {
		return nil, err
	}
	return module.Memo(x.call, agentLibraryKey{value.Repr(opts)}, func() *library {
		folders := slices.Concat(placesOf(cfg).folders[kindModules], x.bridge.places.folders[kindModules])
		if x.bridge.server != nil {
			for _, root := range value.Strings(x.call.Host.Opts.GetDict("file_roots").Get("base")) {
				matches, _ := filepath.Glob(filepath.Join(root, "_"+kindModules)) // The file server has checked the pattern.
				folders = append(folders, matches...)
			}
		}
		return scan(places{folders: map[string][]string{kindModules: folders}}, 0)
	}), nil
}
