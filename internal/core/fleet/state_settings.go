package fleet

import (
	"context"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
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
func (l Link) StateSettings(ctx context.Context, _ struct{}) (*value.Dict, error) {
	known, err := l.accepted(ctx, l.agent)
	if err != nil {
		return l.stateSettings, err
	}
	trusted := known.TrustedGrains()
	if trusted == nil {
		return l.stateSettings, nil
	}
	settings := l.stateSettings.Clone()
	settings.Set(wire.TrustedGrainsSetting, trusted)
	return settings, nil
}
