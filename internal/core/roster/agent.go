package roster

import (
	"crypto/ed25519"
	"log/slog"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// Callers choose the names in targets, so only this many grains of an agent are kept parsed.
const mostGrainsKept = 32

// Agent is one id's keys and grains at one moment. It never changes.
//
// Parsed grains take 20 kB, several times their text. So it keeps just those that targets have asked for, and the whole
// only until the next garbage collection.
type Agent struct {
	store.Key
	stored  packedText
	trusted []byte
	log     *slog.Logger

	mutex  sync.Mutex
	whole  weak.Pointer[value.Dict]
	byName map[string]*value.Dict

	// excerpt is of its last pillar that compiled, and failure of the last that did not.
	excerpt, failure      atomic.Pointer[excerpt]
	turn, provisionalTurn places
}

func newAgent(record store.AgentRecord, grains *packer, log *slog.Logger) *Agent {
	return &Agent{
		Key: record.Key, stored: grains.pack(record.Grains), trusted: record.TrustedGrains, log: log,
		turn: make(places, 1), provisionalTurn: make(places, 1),
	}
}

// Accepted tells whether the agent may be given work.
func (a *Agent) Accepted() bool {
	return a != nil && a.State == wire.KeyAccepted
}

// Verifier returns the parsed PublicKey, or nil.
func (a *Agent) Verifier() ed25519.PublicKey {
	key, _ := wire.DecodePublicKey(a.PublicKey)
	return key
}

// Grains returns nil if they are unknown. They must not be changed.
func (a *Agent) Grains() *value.Dict {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.parsed()
}

// TrustedGrains are those of Grains that the server set.
func (a *Agent) TrustedGrains() *value.Dict {
	if a.trusted == nil {
		return nil
	}
	return a.readable(value.Decode(a.trusted))
}

// grain implements target.Subject's Grain.
func (a *Agent) grain(name string) *value.Dict {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if kept, ok := a.byName[name]; ok {
		return kept
	}
	if a.stored.data == nil || name == target.AllGrains {
		return a.parsed()
	}
	grains := a.read(func(text []byte) (any, error) { return value.DecodePart(text, name) })
	if grains == nil {
		return nil
	}
	kept := value.NewDict()
	if found, ok := value.TraverseValue(grains, value.Tuple{name}, ""); ok {
		kept.Set(name, found)
	}
	if a.byName == nil || len(a.byName) == mostGrainsKept {
		a.byName = map[string]*value.Dict{}
	}
	a.byName[name] = kept
	return kept
}

func (a *Agent) parsed() *value.Dict {
	grains := a.whole.Value()
	if grains == nil {
		grains = a.read(value.Decode)
		a.whole = weak.Make(grains)
	}
	return grains
}

// read returns what decode makes of the stored grains, or nil if there are none.
func (a *Agent) read(decode func([]byte) (any, error)) *value.Dict {
	if a.stored.data == nil {
		return nil
	}
	text, err := a.stored.unpack()
	if err != nil {
		return a.readable(nil, err)
	}
	return a.vouch(a.readable(decode(text)))
}

func (a *Agent) readable(decoded any, err error) *value.Dict {
	grains, isDict := decoded.(*value.Dict)
	if err != nil || !isDict {
		a.log.Error("an agent's stored grains cannot be read", "agent", a.Agent, "cause", err)
		return nil
	}
	return grains
}

// vouch replaces what an agent may not say of itself: its id, and the grains that only the server sets.
func (a *Agent) vouch(grains *value.Dict) *value.Dict {
	if grains == nil {
		return nil
	}
	grains.Set("id", a.Agent)
	grains.Delete("aws")
	grains.Delete(wire.JoinedGrain)
	grains.Update(a.TrustedGrains())
	return grains
}
