package remote

import (
	"context"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/wire"
)

var _ wire.Planner = (*Client)(nil)

// PlanPillars implements wire.Planner.
func (c *Client) PlanPillars(ctx context.Context, request wire.PillarRequest) (pillars wire.PlanPillars, err error) {
	if grains := c.options.Grains(); grains != c.sentGrains.Load() {
		request.Grains = grains
	}
	err = c.askForJob(ctx, wire.PathPlan, request, &pillars)
	return pillars, c.noteGrains(request.Grains, err)
}

// ProposedFiles implements wire.Planner.
func (c *Client) ProposedFiles() tree.Remote { return &files{client: c, proposed: true} }
