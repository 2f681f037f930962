package server

import (
	"context"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/host/source/roots"
	"github.com/brine-sh/brine/jobs"
)

func (s *server) addTreeWatch(context.Context) error {
	pillars, err := roots.Pillars(s.cfg.Opts)
	watch := &jobs.TreeWatch{Store: s.store, Log: s.log, Trees: map[string]tree.Source{"file_roots": s.host.Files(), "pillar_roots": pillars}}
	s.background = append(s.background, watch.Run)
	return err
}
