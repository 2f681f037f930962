package host

import (
	"context"
	"errors"
	"fmt"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/source/tops"
	"github.com/brine-sh/brine/internal/lang/module"
)

// TopsFor returns what the server's master_tops assign to an agent. Why a source failed goes only to the log.
func (s *Server) TopsFor(ctx context.Context, id string, grains *value.Dict) (*value.Dict, error) {
	host := s.Pillars.hostOf(id, grains)
	host.Pillar = unfinishedPillar{}
	ctx, end := context.WithCancel(ctx)
	defer end()
	assigned, err := tops.Assigned(module.NewCall(ctx, &host, module.Job{Function: "state.show_top"}))
	if failed, ok := errors.AsType[*tops.SourceError](err); ok {
		host.Log.Error("a master_tops source failed", "source", failed.Name, "agent", id, "error", failed.Cause)
		return nil, fmt.Errorf("the master_tops source '%s' failed; the server's log has the details", failed.Name)
	}
	return assigned, err
}
