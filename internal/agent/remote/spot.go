package remote

import (
	"context"

	"github.com/brine-sh/brine/internal/wire"
)

// TellSpot passes on a notice from the instance's metadata.
func (c *Client) TellSpot(ctx context.Context, notice wire.SpotNotice) error {
	return c.ask(ctx, wire.PathSpot, notice, nil)
}
