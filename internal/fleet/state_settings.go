package fleet

import (
	"context"

	"github.com/brine-sh/brine/internal/config"
	"github.com/brine-sh/brine/internal/value"
	"github.com/brine-sh/brine/internal/wire"
)

func stateSettingsOf(cfg *config.Config) *value.Dict {
	given := value.NewDict()
	for _, name := range wire.StateSettings() {
		if cfg.IsSet(name) {
			given.Set(name, cfg.Opts.Get(name))
		}
	}
	return given
}

// StateSettings answers wire.PathSettings.
func (l Link) StateSettings(context.Context, struct{}) (*value.Dict, error) {
	return l.stateSettings, nil
}
