package fleet

import (
	"context"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

// TopsFor returns what master_tops assign to an agent.
type TopsFor func(ctx context.Context, id string, grains *value.Dict) (*value.Dict, error)

// Tops answers wire.PathTops.
func (l Link) Tops(ctx context.Context, topsFor TopsFor) (*value.Dict, error) {
	if !l.hasTops {
		return value.NewDict(), nil
	}
	agent, err := l.Self(ctx)
	if err != nil {
		return nil, err
	}
	assigned, err := l.roster.InTurn(ctx, agent, func() (*value.Dict, error) {
		return topsFor(ctx, agent.Agent, agent.Grains())
	})
	if err != nil && ctx.Err() == nil {
		err = refusal(wire.CodeInvalid, err.Error())
	}
	return assigned, err
}

// CheckTops refuses an agent that would read the top files, and not ask what master_tops assign.
func (l Link) CheckTops() error {
	if !l.hasTops {
		return nil
	}
	return l.Require(wire.TopSources)
}
