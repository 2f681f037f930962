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
	watching := slices.DeleteFunc(slices.Clone(s.Settings.destinations), func(d *destination) bool {
		return !d.wants(kindAgentDown)
	})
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
		key := store.TroubleKey{Destination: d.name, Subject: agentsSubject}
		told, err := readTrouble(ctx, s.Store.Queries, key)
		if down, back := changes(told, overdue); err == nil && len(down)+len(back) > 0 {
			err = s.write(ctx, nil, func(b *book) error { return b.addAbsences(d, key, overdue) })
		}
		if err != nil {
			return err
		}
	}
	return nil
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

func (b *book) addAbsences(d *destination, key store.TroubleKey, overdue map[string]bool) error {
	t, err := b.trouble(key)
	if err != nil {
		return err
	}
	down, back := changes(t, overdue)
	m := message{Kind: kindRecovery, Time: b.now, Subject: agentsSubject, Link: b.link("agents")}
	if len(back) > 0 {
		m.Summary = "No longer down: " + listOf(back)
		t.succeed(m, back, b.now, b.now)
	}
	if len(down) > 0 {
		fingerprint := store.NewID()
		if last := len(t.Incidents) - 1; last >= 0 && b.now.Sub(t.Incidents[last].Opened) < sameOutage {
			fingerprint = t.Incidents[last].Fingerprint
		}
		in := t.fail(m, fingerprint, down, b.now, b.now)
		in.Held.describeAbsence(slices.Sorted(maps.Keys(in.Failing)), d.DownAfter)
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
