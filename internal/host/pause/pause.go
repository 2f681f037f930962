// Package pause holds what state.pause and state.soft_kill ask of a state run or an orchestration, and on an agent
// keeps it where every process finds it.
package pause

import (
	"maps"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
)

const (
	// Next stands for whichever state is about to start.
	Next = "__all__"
	// NotRun is the comment of each state that a kill has kept from starting.
	NotRun = "Not run, because state.soft_kill ended the run"
)

// Mark is what is to happen before a state starts.
type Mark struct {
	Kill bool `json:"kill,omitempty"`
	// Duration ends a pause by itself, unless it is zero.
	Duration time.Duration `json:"duration,omitempty"`
}

// Marks are a run's, by a state's ID or Next.
type Marks map[string]Mark

// For returns the mark that bears on a state, and its key, or "". A kill comes before any pause.
func (m Marks) For(id string) (key string, _ Mark) {
	if own, marked := m[id]; marked && (own.Kill || !m[Next].Kill) {
		return id, own
	}
	if next, marked := m[Next]; marked {
		return Next, next
	}
	return "", Mark{}
}

// Pause leaves a kill in force.
func (m Marks) Pause(key string, duration time.Duration) {
	m[key] = Mark{Kill: m[key].Kill, Duration: duration}
}

// Kill ends the run before a state.
func (m Marks) Kill(key string) { m[key] = Mark{Kill: true} }

// Resume removes a mark, or for Next all of them.
func (m Marks) Resume(key string) {
	if key == Next {
		clear(m)
	}
	delete(m, key)
}

// Dict has the shape of Salt's state.get_pauses.
func (m Marks) Dict() *value.Dict {
	shown := value.NewDict()
	for _, key := range slices.Sorted(maps.Keys(m)) {
		mark := value.NewDict()
		if duration := m[key].Duration; duration%time.Second != 0 {
			mark.Set("duration", duration.Seconds())
		} else if duration > 0 {
			mark.Set("duration", int(duration.Seconds()))
		}
		if m[key].Kill {
			mark.Set("kill", true)
		}
		shown.Set(key, mark)
	}
	return shown
}
