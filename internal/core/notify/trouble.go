package notify

// This file decides what one destination hears about one subject, and does no I/O. A failure opens an incident, and is
// told at once. Its repeats are counted, and told ever more seldom. A success on the same agents ends it.

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/brine-sh/brine/store"
)

// quietTimes are the pauses after an incident's first message, its second, and each later one.
var quietTimes = []time.Duration{30 * time.Second, 5 * time.Minute, time.Hour}

const (
	// Errors can quote an event, and so differ each time. Past this many new incidents lately, they count as the same.
	mostNewIncidents = 3
	lately           = 5 * time.Minute
	mostIncidents    = 100
	// A subject that has recovered this often lately is flapping, and must then stay well for steadyFor.
	mostRecoveries = 2
	steadyFor      = time.Minute
	// wholeSubject stands for an agent's id in a failure that is no agent's.
	wholeSubject = ""
)

// trouble is stored as JSON.
type trouble struct {
	Incidents []*incident `json:"incidents,omitempty"`
	// Recoveries has the times of those told lately.
	Recoveries []time.Time `json:"recoveries,omitempty"`
}

type incident struct {
	ID          string    `json:"id"`
	Fingerprint string    `json:"fingerprint"`
	Opened      time.Time `json:"opened"`
	// Failing gives for each agent when the last chain that failed there began.
	Failing map[string]time.Time `json:"failing"`
	Count   int                  `json:"count"`
	// Told counts the messages. Held is the latest failure since the last of them, which waits until QuietUntil.
	Told       int       `json:"told"`
	Held       *message  `json:"held,omitempty"`
	QuietUntil time.Time `json:"quiet_until"`
	// Recovery is set once nothing fails, and is told at RecoverAt.
	Recovery  *message  `json:"recovery,omitempty"`
	RecoverAt time.Time `json:"recover_at"`
}

// fail adds a failure on agents, of a chain that began at a time.
func (t *trouble) fail(m message, fingerprint string, agents []string, began, now time.Time) *incident {
	in := t.incidentFor(fingerprint, now)
	in.Held, in.Recovery = &m, nil
	if m.Kind == kindFailure {
		in.Count++
	}
	if len(agents) == 0 {
		agents = []string{wholeSubject}
	}
	for _, agent := range agents {
		if !in.Failing[agent].After(began) {
			in.Failing[agent] = began
		}
	}
	return in
}

func (t *trouble) incidentFor(fingerprint string, now time.Time) *incident {
	recent := 0
	for _, in := range t.Incidents {
		if in.Fingerprint == fingerprint {
			return in
		} else if now.Sub(in.Opened) < lately {
			recent++
		}
	}
	if recent < mostNewIncidents && len(t.Incidents) < mostIncidents {
		t.Incidents = append(t.Incidents, &incident{
			ID: store.NewID(), Fingerprint: fingerprint, Opened: now, Failing: map[string]time.Time{},
		})
	}
	return t.Incidents[len(t.Incidents)-1]
}

// succeed clears agents of the failures that began no later than this success. It tells whether an incident is over.
func (t *trouble) succeed(recovery message, agents []string, began, now time.Time) (recovered bool) {
	t.forgetRecoveries(now)
	for _, in := range t.Incidents {
		for _, agent := range append([]string{wholeSubject}, agents...) {
			if !in.Failing[agent].After(began) {
				delete(in.Failing, agent)
			}
		}
		if len(in.Failing) == 0 && in.Recovery == nil {
			in.Recovery, in.RecoverAt, recovered = &recovery, now, true
			if len(t.Recoveries) >= mostRecoveries {
				in.RecoverAt = now.Add(steadyFor)
			}
		}
	}
	return recovered
}

func (t *trouble) forgetRecoveries(now time.Time) {
	t.Recoveries = slices.DeleteFunc(t.Recoveries, func(at time.Time) bool { return now.Sub(at) >= lately })
}

// failing lists the agents of all incidents.
func (t *trouble) failing() (agents []string) {
	for _, in := range t.Incidents {
		agents = slices.AppendSeq(agents, maps.Keys(in.Failing))
	}
	slices.Sort(agents)
	return slices.DeleteFunc(slices.Compact(agents), func(agent string) bool { return agent == wholeSubject })
}

// take returns the messages that are due. A recovery has the count, so where it is told it replaces a held failure.
func (t *trouble) take(now time.Time, tellsRecovery bool) (due []message) {
	t.forgetRecoveries(now)
	var recovery *message
	t.Incidents = slices.DeleteFunc(t.Incidents, func(in *incident) bool {
		over := in.Recovery != nil && !in.RecoverAt.After(now)
		if in.Held != nil && (over && !tellsRecovery || !over && !in.QuietUntil.After(now)) {
			due = append(due, in.release(now))
		}
		if over {
			if recovery == nil {
				recovery = new(*in.Recovery)
			}
			recovery.Incidents, recovery.Count = append(recovery.Incidents, in.ID), recovery.Count+in.Count
		}
		return over
	})
	if recovery != nil {
		t.Recoveries = append(t.Recoveries, now)
		if recovery.Count > 1 {
			recovery.Summary += fmt.Sprintf(", after %d failures", recovery.Count)
		}
		due = append(due, *recovery)
	}
	return due
}

func (in *incident) release(now time.Time) message {
	m := *in.Held
	m.Incidents, m.Count = []string{in.ID}, in.Count
	if in.Count > 1 {
		m.Summary = fmt.Sprintf("%d times now: %s", in.Count, m.Summary)
	}
	in.Held, in.QuietUntil = nil, now.Add(quietTimes[min(in.Told, len(quietTimes)-1)])
	in.Told++
	return m
}

// nextDue returns when take next has something to do, or nil for never.
func (t *trouble) nextDue() *time.Time {
	var times []time.Time
	for _, in := range t.Incidents {
		if in.Held != nil {
			times = append(times, in.QuietUntil)
		}
		if in.Recovery != nil {
			times = append(times, in.RecoverAt)
		}
	}
	for _, at := range t.Recoveries {
		times = append(times, at.Add(lately))
	}
	if len(times) == 0 {
		return nil
	}
	return new(slices.MinFunc(times, time.Time.Compare))
}
