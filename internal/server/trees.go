package server

import (
	"context"

	"github.com/brine-sh/brine/internal/fileserver"
	"github.com/brine-sh/brine/internal/tree"
	"github.com/brine-sh/brine/jobs"
)

func (s *server) addTreeWatch(context.Context) error {
	pillars, err := fileserver.Pillars(s.cfg.Opts)
	watch := &jobs.TreeWatch{Store: s.store, Log: s.log, Trees: map[string]tree.Source{"file_roots": s.host.Files(), "pillar_roots": pillars}}
	s.background = append(s.background, watch.Run)
	return err
}
