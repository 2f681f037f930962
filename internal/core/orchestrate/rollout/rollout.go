// Package rollout keeps the books of a salt.rollout: its waves, what has become of each agent, and the words for both.
// It is pure: it knows nothing of databases, jobs or clocks.
package rollout

import (
	"iter"
	"slices"
	"time"
)

// Phase is what a rollout is doing.
type Phase string

// The phases. They are stored, so their names never change.
const (
	// Due comes before each wave, and lasts for as long as a pause or an approval holds it.
	Due      Phase = "due"
	Applying Phase = "applying"
	Soaking  Phase = "soaking"
	Checking Phase = "checking"
	// RollingBack has the jobs of the rollback under way.
	RollingBack Phase = "rolling back"
	// Over has only the result left to gather.
	Over Phase = "over"
)

// Progress is all that is known of a rollout. It survives encoding/json whole.
type Progress struct {
	Waves []Wave `json:"waves"`
	// Missing holds the ids that the target lists, or may have missed, and that no wave could take.
	Missing []Agent `json:"missing,omitempty"`
	// At is the index of the wave that is due or under way.
	At    int   `json:"at"`
	Phase Phase `json:"phase"`
	// Release is the id under which its arguments and commits are stored, and Budget how many agents may fail.
	Release int64 `json:"release,omitempty"`
	Budget  int   `json:"budget"`
	// Notices say, from before the first wave, what a rollback would be unable to do.
	Notices []string `json:"notices,omitempty"`
	// Paused says that state.pause holds the wave that is due, and has since PausedAt.
	Paused   bool      `json:"paused,omitempty"`
	PausedAt time.Time `json:"paused_at,omitzero"`
	// Stop is why no more waves start, and Called says that a person decided so, or failed to approve.
	Stop   string `json:"stop,omitempty"`
	Called bool   `json:"called,omitempty"`
	// HasRollback says that the step has one, and RollbackJIDs lists its jobs.
	HasRollback  bool     `json:"has_rollback,omitempty"`
	RollbackJIDs []string `json:"rollback_jids,omitempty"`
}

// Wave is agents that get the release together.
type Wave struct {
	Agents []Agent `json:"agents"`
	// Group is their value of the grain in spread_by.
	Group      string `json:"group,omitempty"`
	ApprovedBy string `json:"approved_by,omitempty"`
	ApplyJID   string `json:"apply_jid,omitempty"`
	CheckJID   string `json:"check_jid,omitempty"`
}

// Agent is what has become of one agent.
type Agent struct {
	ID string `json:"id"`
	// Reached says that it has, or may have, some of the release, and Passed that it has all and is healthy.
	Reached bool `json:"reached,omitempty"`
	Passed  bool `json:"passed,omitempty"`
	// Fault is what went wrong, and Excused says that the step does not count it.
	Fault   string `json:"fault,omitempty"`
	Excused bool   `json:"excused,omitempty"`
	// RolledBack says that its rollback succeeded, and Left is why it did not.
	RolledBack bool   `json:"rolled_back,omitempty"`
	Left       string `json:"left,omitempty"`
}

// Clone returns a copy whose waves and agents can be changed.
func (p *Progress) Clone() *Progress {
	own := *p
	own.Waves = slices.Clone(p.Waves)
	for i := range own.Waves {
		own.Waves[i].Agents = slices.Clone(own.Waves[i].Agents)
	}
	return &own
}

// Wave returns the one that is due or under way.
func (p *Progress) Wave() *Wave { return &p.Waves[p.At] }

// HasWavesAhead tells whether a wave may yet start.
func (p *Progress) HasWavesAhead() bool {
	return p.Stop == "" && (p.Phase == Due || p.At < len(p.Waves)-1)
}

// All yields the missing agents, and then those of each wave.
func (p *Progress) All() iter.Seq[*Agent] {
	return func(yield func(*Agent) bool) {
		for _, wave := range append([]Wave{{Agents: p.Missing}}, p.Waves...) {
			for agent := range wave.All() {
				if !yield(agent) {
					return
				}
			}
		}
	}
}

// All yields the wave's agents.
func (w Wave) All() iter.Seq[*Agent] {
	return func(yield func(*Agent) bool) {
		for i := range w.Agents {
			if !yield(&w.Agents[i]) {
				return
			}
		}
	}
}

// IDs lists the agents that are wanted.
func IDs(agents iter.Seq[*Agent], wanted func(*Agent) bool) (ids []string) {
	for agent := range agents {
		if wanted(agent) {
			ids = append(ids, agent.ID)
		}
	}
	return ids
}

// Any is true of every agent.
func Any(*Agent) bool { return true }

// Reached tells whether an agent has, or may have, some of the release.
func Reached(a *Agent) bool { return a.Reached }

// Sound tells whether an agent has been reached, with no fault so far.
func Sound(a *Agent) bool { return a.Reached && a.Fault == "" }

func counts(a *Agent) bool { return a.Fault != "" && !a.Excused }

// Halt starts no more waves. The first reason stands.
func (p *Progress) Halt(reason string) {
	if p.Stop == "" {
		p.Stop = reason
	}
}
