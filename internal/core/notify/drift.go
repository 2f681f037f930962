package notify

import (
	"context"

	"github.com/brine-sh/brine/internal/core/trace"
)

// WatchDrift tells of the agents on which states have drifted, and of their being put right.
func (s *Service) WatchDrift(ctx context.Context) error {
	watching := s.wanting(kindDrift)
	if len(watching) == 0 {
		return nil
	}
	agents, err := s.Store.DriftedAgents(ctx)
	if err != nil {
		return err
	}
	drifted := condition{
		subject: "drift", over: "No longer drifted: ", agents: map[string]bool{}, describe: (*message).describeDrift,
	}
	for _, agent := range agents {
		drifted.agents[agent] = true
	}
	for _, d := range watching {
		if err := s.watch(ctx, d, drifted); err != nil {
			return err
		}
	}
	return nil
}

func (m *message) describeDrift(agents []string) {
	var drifted []trace.AgentError
	for _, agent := range agents {
		drifted = append(drifted, trace.AgentError{Agent: agent, Error: "has moved from what was applied"})
	}
	m.Kind, m.Summary = kindDrift, "Drifted: "+listOf(agents)
	m.setAgents(drifted)
}
