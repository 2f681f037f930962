package remote

import (
	"context"
	"reflect"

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

// PlanTrees implements wire.Planner.
func (c *Client) PlanTrees() wire.PlanTrees {
	today, proposed := &files{client: c}, &files{client: c, proposed: true}
	return wire.PlanTrees{
		Today: today, Proposed: proposed, Differ: func(ctx context.Context) bool { return today.differ(ctx, proposed) },
	}
}

// differ puts each question that these files have answered to others. A fault counts as a difference.
func (f *files) differ(ctx context.Context, other *files) bool {
	paths := map[string][]string{}
	for key := range f.answers.Range {
		if asked := key.(question); asked.path == wire.PathFind {
			paths[asked.Env] = append(paths[asked.Env], asked.Path)
		}
	}
	for env, some := range paths {
		other.Expect(ctx, env, some)
	}
	for key, answer := range f.answers.Range {
		var again any
		var err error
		switch asked := key.(question); asked.path {
		case wire.PathFind:
			again, err = askOnce[wire.FoundFile](ctx, other, asked)
		case wire.PathList:
			again, err = askOnce[tree.Listing](ctx, other, asked)
		default:
			again, err = other.Envs(ctx)
		}
		if err != nil || !reflect.DeepEqual(answer, again) {
			return true
		}
	}
	return false
}
