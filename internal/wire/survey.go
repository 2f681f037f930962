package wire

import (
	"encoding/binary"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
)

// Survey is what one state run learnt of its host. It travels beside the run's result, which Salt's clients read.
type Survey struct {
	// At is when the run ended, by the agent's clock. It only puts one agent's surveys in order.
	At  time.Time `json:"at"`
	Dry bool      `json:"dry,omitempty"`
	// Whole says that it was the highstate, with nothing left out.
	Whole bool `json:"whole,omitempty"`
	// Trial is a dry or partial run with a pillar of the caller's, so what it wants may not be what the highstate does.
	Trial bool `json:"trial,omitempty"`
	// InChosenEnv is a dry highstate in an environment of the caller's, which may not be the agent's own.
	InChosenEnv bool `json:"in_chosen_env,omitempty"`
	// Error is why a highstate came to no states.
	Error string `json:"error,omitempty"`
	// Right has the packed Wish of each state that the host had already.
	Right []byte `json:"right,omitempty"`
	// States has all the others.
	States []SurveyedState `json:"states,omitempty"`
}

// Wish is a state and what it wanted, as hashes under a key that never leaves the agent.
type Wish struct {
	Key       uint64 `json:"key"`
	Arguments uint64 `json:"arguments"`
	// Content covers what the state rendered or fetched. It is zero if the state had no need to.
	Content uint64 `json:"content,omitempty"`
}

// WishSize is the length of a packed Wish.
const WishSize = 24

// Append packs the wish at the end of data.
func (w Wish) Append(data []byte) []byte {
	for _, part := range [...]uint64{w.Key, w.Arguments, w.Content} {
		data = binary.BigEndian.AppendUint64(data, part)
	}
	return data
}

// UnpackWishes passes over a last wish that is cut short.
func UnpackWishes(data []byte) []Wish {
	wishes, read := make([]Wish, 0, len(data)/WishSize), binary.BigEndian.Uint64
	for ; len(data) >= WishSize; data = data[WishSize:] {
		wishes = append(wishes, Wish{read(data), read(data[8:]), read(data[16:])})
	}
	return wishes
}

// The outcomes of a state that the host did not have already.
const (
	// StateDiffers is a change that was not made, as in a dry run.
	StateDiffers   = "differs"
	StateChanged   = "changed"
	StateFailed    = "failed"
	StateUnreached = "unreached"
)

// SurveyedState has its secrets masked.
type SurveyedState struct {
	Wish
	Outcome string `json:"outcome"`
	// Routine is a state that acts whatever the host is like: on every run, or whenever others change.
	Routine bool `json:"routine,omitempty"`
	// Blind is a state that acts without knowing that the host needs it, as when it asks upstream for anything newer.
	Blind bool `json:"blind,omitempty"`
	// Owed is a reaction that a real change set off, and that did not succeed. No later run repeats it by itself.
	Owed bool `json:"owed,omitempty"`
	// Follows has the keys of the states whose changes made it act.
	Follows  []uint64 `json:"follows,omitempty"`
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	Function string   `json:"fun"`
	SLS      string   `json:"sls,omitempty"`
	Env      string   `json:"env,omitempty"`
	// Source is the file and line that declare it.
	Source  string `json:"source,omitempty"`
	Comment string `json:"comment,omitempty"`
	// Changes are those that were really made.
	Changes *value.Dict `json:"changes,omitempty"`
}
