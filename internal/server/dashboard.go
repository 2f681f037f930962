package server

import (
	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/web"
)

func (s *server) addDashboard(access *auth.Service) {
	s.api.Mount(web.Path, web.New(web.Options{
		API: s.api, Auth: access, Dispatcher: s.dispatcher, Fleet: s.fleet, Runs: s.orchestrator, Hooks: s.hooks, Log: s.log,
	}))
}
