package agentapi

import (
	"context"

	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/wire"
)

// SpotListener takes the Spot notices that an agent reads from its instance's metadata.
type SpotListener func(ctx context.Context, agent string, notice wire.SpotNotice) error

func (s *server) spot(link fleet.Link, ctx context.Context, notice wire.SpotNotice) error {
	return s.OnSpotNotice(ctx, link.Agent(), notice)
}
