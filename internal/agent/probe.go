package agent

import (
	"context"
	"log/slog"

	"github.com/brine-sh/brine/internal/agent/remote"
	"github.com/brine-sh/brine/internal/builtin"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/host"
)

// Probe tries each of an agent's servers as the agent would, but offers no key. An error is a fault of the config.
func Probe(ctx context.Context, cfg *config.Config, log *slog.Logger) ([]remote.Probe, error) {
	s, err := readSettings(cfg)
	if err != nil {
		return nil, err
	}
	local, err := host.Local(cfg, builtin.Functions(), log)
	if err != nil || !s.hasServer() {
		return nil, err
	}
	client, err := s.client(cfg, local.Grains, 0, false, log)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return client.Probe(ctx), nil
}
