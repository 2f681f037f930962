package fleet

import (
	"context"
	"maps"
	"slices"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/trust"
	"github.com/brine-sh/brine/store"
)

// Import says what became of each of a Salt master's minions.
type Import struct {
	// Waiting minions are accepted under their Salt key, and have no agent yet. Moved ones have.
	Waiting, Moved []string
	// Barred minions were rejected or deleted here, and stay so.
	Barred []string
	// Removed minions were waiting, and Salt no longer accepts them.
	Removed []string
}

// ImportMinions makes the minions that have no agent yet the same here as in Salt. It fires no key events: reactors
// must not take a known minion for a new one.
func (f *Fleet) ImportMinions(ctx context.Context, minions []SaltMinion) (outcome Import, err error) {
	err = f.store.Write(ctx, func(tx *store.Tx) error {
		outcome = Import{}
		earlier, err := tx.ImportedKeys(ctx)
		if err != nil {
			return err
		}
		ids := slices.Collect(maps.Keys(earlier))
		for _, minion := range minions {
			ids = append(ids, minion.ID)
		}
		keys, err := tx.LockKeys(ctx, ids)
		if err != nil {
			return err
		}
		for _, minion := range minions {
			if err := outcome.add(tx, minion, keys[minion.ID], earlier[minion.ID]); err != nil {
				return err
			}
			delete(earlier, minion.ID)
		}
		for _, id := range slices.Sorted(maps.Keys(earlier)) {
			tx.NoteImportedKey(id, "")
			if isWaiting(keys[id]) {
				tx.SaveKey(store.Key{Agent: id})
				outcome.Removed = append(outcome.Removed, id)
			}
		}
		return f.forget(ctx, tx, outcome.Removed)
	})
	return outcome, err
}

func isWaiting(key store.Key) bool {
	return key.State == wire.KeyAccepted && trust.IsSaltKey(key.PublicKey)
}

func (i *Import) add(tx *store.Tx, minion SaltMinion, key store.Key, earlier string) error {
	if minion.PublicKey == "" {
		return nil
	}
	tx.NoteImportedKey(minion.ID, minion.PublicKey)
	switch {
	case key.State == wire.KeyAccepted && !isWaiting(key):
		i.Moved = append(i.Moved, minion.ID)
		return nil
	case key.State == wire.KeyRejected, key.State != wire.KeyAccepted && earlier == minion.PublicKey:
		i.Barred = append(i.Barred, minion.ID)
		return nil
	case key.PublicKey != minion.PublicKey:
		tx.SaveKey(store.Key{Agent: minion.ID, State: wire.KeyAccepted, PublicKey: minion.PublicKey})
	}
	i.Waiting = append(i.Waiting, minion.ID)
	if minion.Grains != nil {
		if err := tx.SetGrains(minion.ID, minion.Grains); err != nil {
			return err
		}
	}
	if minion.Mine == nil {
		return nil
	}
	return tx.UpdateMine(minion.ID, *minion.Mine)
}

// succeed puts an agent's key in the place of its minion's, if the offer proves that the agent holds that. The proof
// serves once, so a Salt key that leaks later opens nothing.
func (f *Fleet) succeed(ctx context.Context, minion store.Key, offer wire.KeyOffer) (succeeded bool, err error) {
	if !isWaiting(minion) || offer.SaltProof == nil {
		return false, nil
	}
	if trust.VerifySaltProof(minion.PublicKey, offer) != nil {
		return false, refusal(wire.CodeRefused,
			"the Salt key on this host is not the one that the Salt master accepted for "+
				offer.ID+", which is "+wire.Fingerprint(minion.PublicKey))
	}
	err = f.store.Write(ctx, func(tx *store.Tx) error {
		keys, err := tx.LockKeys(ctx, []string{offer.ID})
		now := keys[offer.ID]
		if succeeded = isWaiting(now) && now.PublicKey == minion.PublicKey; succeeded {
			tx.SaveKey(store.Key{Agent: offer.ID, State: wire.KeyAccepted, PublicKey: offer.PublicKey})
			tx.Emit(store.NewEvent{
				Tag: "brine/migrate/" + offer.ID, Origin: store.OriginSystem, Agent: offer.ID,
				Data: value.DictOf("id", offer.ID),
			})
		}
		return err
	})
	return succeeded, err
}
