package fleet

import (
	"context"
	"maps"
	"slices"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// ListedKey is one key in one state. An id can have two: its own, and one that was denied.
type ListedKey struct {
	Agent, State, PublicKey string
}

// Keys lists every key, sorted by id.
func (f *Fleet) Keys(ctx context.Context) ([]ListedKey, error) {
	agents, err := f.roster.All(ctx)
	var keys []ListedKey
	for _, agent := range agents {
		keys = append(keys, listed(agent.Key)...)
	}
	return keys, err
}

func listed(key store.Key) (keys []ListedKey) {
	if key.State != "" {
		keys = append(keys, ListedKey{key.Agent, key.State, key.PublicKey})
	}
	if key.DeniedKey != "" {
		keys = append(keys, ListedKey{key.Agent, wire.KeyDenied, key.DeniedKey})
	}
	return keys
}

// KeyChange is a decision about keys.
type KeyChange struct {
	// Keys are as Keys listed them. One that has changed since is left alone: the decision was not about it. One with
	// no State is new, and replaces whatever the id has.
	Keys []ListedKey
	// To is wire.KeyAccepted, wire.KeyRejected, or "" to delete.
	To string
	// CauseJID is the job that decided, if any.
	CauseJID string
}

// ChangeKeys applies a decision, and returns the keys that it changed, in the states that they had. An agent that
// loses its accepted key also loses its grains, its mine data and the tasks that it has yet to claim.
func (f *Fleet) ChangeKeys(ctx context.Context, change KeyChange) (changed []ListedKey, err error) {
	err = f.store.Write(ctx, func(tx *store.Tx) (err error) {
		changed, err = f.ChangeKeysIn(ctx, tx, change)
		return err
	})
	return changed, err
}

// ChangeKeysIn is ChangeKeys in the caller's transaction.
func (f *Fleet) ChangeKeysIn(ctx context.Context, tx *store.Tx, change KeyChange) (changed []ListedKey, err error) {
	ids := make([]string, len(change.Keys))
	for i, key := range change.Keys {
		ids[i] = key.Agent
	}
	before, err := tx.LockKeys(ctx, ids)
	if err != nil {
		return nil, err
	}
	after := maps.Clone(before)
	act := map[string]string{wire.KeyAccepted: "accept", wire.KeyRejected: "reject", "": "delete"}[change.To]
	for _, key := range change.Keys {
		if key.State != "" && !slices.Contains(listed(after[key.Agent]), key) {
			continue
		}
		after[key.Agent] = decided(after[key.Agent], key, change.To)
		changed = append(changed, key)
		tx.SaveKey(after[key.Agent])
		tx.Emit(store.NewEvent{Tag: "salt/key", Origin: store.OriginSystem, Agent: key.Agent, CauseJID: change.CauseJID,
			Data: value.DictOf("result", true, "act", act, "id", key.Agent)})
	}
	var ousted []string
	for id, old := range before {
		if now := after[id]; old.State == wire.KeyAccepted && (now.State != old.State || now.PublicKey != old.PublicKey) {
			ousted = append(ousted, id)
		}
	}
	return changed, f.forget(ctx, tx, ousted)
}

// Rotate replaces the agent's key with another of its own choosing. Nothing else about the agent changes.
func (l Link) Rotate(ctx context.Context, offer wire.KeyOffer) (err error) {
	offer.ID = l.agent
	if offer, err = canonical(offer); err != nil {
		return refusal(wire.CodeInvalid, err.Error())
	}
	return l.store.Write(ctx, func(tx *store.Tx) error {
		keys, err := tx.LockKeys(ctx, []string{l.agent})
		if err != nil {
			return err
		}
		key := keys[l.agent]
		if key.State != wire.KeyAccepted || key.PublicKey != l.publicKey {
			return ErrKeyNotAccepted
		}
		tx.FollowKeyRotation(key, offer.PublicKey)
		key.PublicKey = offer.PublicKey
		tx.SaveKey(key)
		tx.Emit(store.NewEvent{Tag: "salt/key", Origin: store.OriginSystem, Agent: l.agent,
			Data: value.DictOf("result", true, "act", "rotate", "id", l.agent)})
		return nil
	})
}

func decided(current store.Key, key ListedKey, to string) store.Key {
	if key.State == wire.KeyDenied {
		current.DeniedKey = ""
		// Turning an impostor away must not cost the real agent its key.
		if to == "" || to == wire.KeyRejected && current.State == wire.KeyAccepted {
			return current
		}
	}
	current.State, current.PublicKey = to, key.PublicKey
	if to == "" {
		current.PublicKey = ""
	}
	return current
}

func (f *Fleet) forget(ctx context.Context, tx *store.Tx, agents []string) error {
	if len(agents) == 0 {
		return nil
	}
	tx.ForgetAgents(agents)
	skipped, err := tx.SkipTasksOf(ctx, agents)
	if err != nil {
		return err
	}
	return f.dispatcher.FollowUp(ctx, tx, skipped)
}
