package server

import (
	"context"

	"github.com/brine-sh/brine/api/agentapi"
	"github.com/brine-sh/brine/internal/core/autoscale"
	"github.com/brine-sh/brine/jobs"
)

// addAutoscale returns nil without the setting autoscale.
func (s *server) addAutoscale(ctx context.Context) (agentapi.Enroller, error) {
	settings, err := autoscale.ReadSettings(ctx, s.cfg)
	if err != nil {
		return nil, err
	}
	s.autoscale = autoscale.New(settings, s.dispatcher, s.fleet, s.certificate.publicKey, s.log)
	jobs.AddAutoscaleWorkers(s.workers, s.autoscale)
	if !settings.InUse() {
		return nil, nil
	}
	s.dispatcher.OnEnded = append(s.dispatcher.OnEnded, s.autoscale.OnEnded)
	return s.autoscale, nil
}

func (s *server) startAutoscaling(context.Context) error {
	if !s.autoscale.InUse() {
		return nil
	}
	s.hooks.OnVerified = s.autoscale.OnHook
	return jobs.StartAutoscaling(s.store.Queue, s.autoscale)
}
