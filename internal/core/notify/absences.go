package notify

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/core/trace"
	"github.com/brine-sh/brine/store"
)

const (
	agentsSubject = "agents"
	// Agents that go down within this time of the first are one incident.
	sameOutage = time.Minute
)

// WatchAgents tells of the agents that have been away for too long, and of their return.
func (s *Service) WatchAgents(ctx context.Context) error {
	watching := s.wanting(kindAgentDown)
	if len(watching) == 0 {
		return nil
	}
	absences, err := s.Store.Absences(ctx)
	if err != nil {
		return err
	}
	for _, d := range watching {
		overdue := map[string]bool{}
		for _, each := range absences {
			overdue[each.Agent] = each.Lasted >= d.DownAfter
		}
		down := condition{
			subject: agentsSubject, over: "No longer down: ", agents: overdue,
			describe: func(m *message, agents []string) { m.describeAbsence(agents, d.DownAfter) },
		}
		if err := s.watch(ctx, d, down); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) wanting(kind string) []*destination {
	return slices.DeleteFunc(slices.Clone(s.Settings.destinations), func(d *destination) bool { return !d.wants(kind) })
}

// condition is something that holds of agents for a time, such as being down.
type condition struct {
	// subject is also its page of the dashboard, and over begins the summary of its end.
	subject, over string
	// agents has all of which it holds, and whether it has lasted long enough to tell.
	agents   map[string]bool
	describe func(m *message, agents []string)
}

// watch tells a destination what is new of a condition.
func (s *Service) watch(ctx context.Context, d *destination, c condition) error {
	key := store.TroubleKey{Destination: d.name, Subject: c.subject}
	told, err := readTrouble(ctx, s.Store.Queries, key)
	if begun, ended := changes(told, c.agents); err == nil && len(begun)+len(ended) > 0 {
		err = s.write(ctx, nil, func(b *book) error { return b.addCondition(key, c) })
	}
	return err
}

// changes takes every agent that is away, and whether it has been for too long.
func changes(t *trouble, overdue map[string]bool) (down, back []string) {
	known := t.failing()
	for _, agent := range known {
		if _, away := overdue[agent]; !away {
			back = append(back, agent)
		}
	}
	for agent, tooLong := range overdue {
		if _, told := slices.BinarySearch(known, agent); tooLong && !told {
			down = append(down, agent)
		}
	}
	return down, back
}

func (b *book) addCondition(key store.TroubleKey, c condition) error {
	t, err := b.trouble(key)
	if err != nil {
		return err
	}
	down, back := changes(t, c.agents)
	m := message{Kind: kindRecovery, Time: b.now, Subject: c.subject, Link: b.link(c.subject)}
	if len(back) > 0 {
		m.Summary = c.over + listOf(back)
		t.succeed(m, back, b.now, b.now)
	}
	if len(down) > 0 {
		fingerprint := store.NewID()
		if last := len(t.Incidents) - 1; last >= 0 && b.now.Sub(t.Incidents[last].Opened) < sameOutage {
			fingerprint = t.Incidents[last].Fingerprint
		}
		in := t.fail(m, fingerprint, down, b.now, b.now)
		c.describe(in.Held, slices.Sorted(maps.Keys(in.Failing)))
	}
	return b.release(key)
}

func (m *message) describeAbsence(agents []string, after time.Duration) {
	cause := fmt.Sprintf("silent for over %g s", after.Seconds())
	var silent []trace.AgentError
	for _, agent := range agents {
		silent = append(silent, trace.AgentError{Agent: agent, Error: cause})
	}
	m.Kind, m.Summary, m.Link = kindAgentDown, "Down: "+listOf(agents), m.Link+"?status=down"
	m.setAgents(silent)
}
