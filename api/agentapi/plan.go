package agentapi

import (
	"context"

	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

func (s *server) planPillars(
	link fleet.Link, ctx context.Context, request wire.PillarRequest,
) (pillars wire.PlanPillars, _ error) {
	proposal, err := s.Proposals.For(ctx, link.Agent())
	if wire.HasCode(err, wire.CodeInvalid) {
		return wire.PlanPillars{Failure: err.Error()}, nil
	} else if err != nil {
		return pillars, err
	}
	if request.Grains != nil {
		if _, err := link.Report(ctx, wire.Report{Grains: request.Grains}); err != nil {
			return pillars, err
		}
	}
	agent, err := link.Self(ctx)
	if err != nil {
		return pillars, err
	}
	err = s.Roster.CompileAside(ctx, agent, func(ctx context.Context, grains *value.Dict) {
		pillars = proposal.Pillars(ctx, agent.Agent, grains, request)
	})
	return pillars, err
}

// treeFor returns the tree that a request is about.
func (s *server) treeFor(ctx context.Context, link fleet.Link, request wire.FileRequest) (tree.Source, error) {
	if !request.Proposed {
		return s.Files, nil
	}
	proposal, err := s.Proposals.For(ctx, link.Agent())
	if err != nil {
		return nil, err
	}
	return proposal.States, nil
}
