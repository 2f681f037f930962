package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// The outcome of an offer that would pass max_pending_keys.
const offerRefused = "refused"

// Offer records an agent's key, if it is news, and returns its state. While the key is pending it waits for a
// decision, for as long as the offer asks.
func (f *Fleet) Offer(ctx context.Context, offer wire.KeyOffer) (state string, err error) {
	if offer, err = canonical(offer); err != nil {
		return "", refusal(wire.CodeInvalid, err.Error())
	}
	wait := time.Duration(min(offer.Wait, wire.PollWait.Seconds()) * float64(time.Second))
	deadline := time.After(wait)
	for {
		changed, stop := f.store.Signals.Watch(store.AgentTopic(offer.ID))
		state, err = f.stateOf(ctx, offer)
		again := false
		if err == nil && state == wire.KeyPending && wait > 0 {
			select {
			case <-changed:
				again = true
			case <-deadline:
			case <-ctx.Done():
			}
		}
		if stop(); !again {
			return state, err
		}
		// A key that is deleted meanwhile is not put back by this old request.
		if known, err := f.roster.Lookup(ctx, offer.ID); err != nil || known[0] == nil {
			return state, err
		}
	}
}

// canonical gives one key one spelling, and so one fingerprint.
func canonical(offer wire.KeyOffer) (wire.KeyOffer, error) {
	key, err := wire.DecodePublicKey(offer.PublicKey)
	if err = errors.Join(wire.CheckID(offer.ID), err); err == nil {
		offer.PublicKey, err = wire.EncodePublicKey(key)
	}
	return offer, err
}

func (f *Fleet) stateOf(ctx context.Context, offer wire.KeyOffer) (string, error) {
	known, err := f.roster.Lookup(ctx, offer.ID)
	if err != nil {
		return "", err
	}
	if known[0] != nil {
		if succeeded, err := f.succeed(ctx, known[0].Key, offer); succeeded || err != nil {
			return wire.KeyAccepted, err
		}
		if state := knownState(known[0].Key, offer); state != "" {
			return state, nil
		}
	}
	state, err := f.offers.Do(ctx, offer)
	if state == offerRefused {
		return "", refusal(wire.CodeUnavailable,
			fmt.Sprintf("%d keys are pending, which is the limit max_pending_keys", f.Settings.MaxPendingKeys))
	}
	return state, err
}

// knownState is the answer to an offer that changes nothing, or "".
func knownState(key store.Key, offer wire.KeyOffer) string {
	switch {
	case key.State == "":
		return ""
	case key.PublicKey == offer.PublicKey, key.State == wire.KeyRejected:
		return key.State
	case key.DeniedKey == offer.PublicKey:
		return wire.KeyDenied
	}
	return ""
}

func (f *Fleet) writeOffers(ctx context.Context, tx *store.Tx, offers []wire.KeyOffer) ([]string, error) {
	ids := make([]string, len(offers))
	for i, offer := range offers {
		ids[i] = offer.ID
	}
	keys, err := tx.LockKeys(ctx, ids)
	if err != nil {
		return nil, err
	}
	pending, err := tx.PendingKeyCount(ctx)
	if err != nil {
		return nil, err
	}
	states := make([]string, len(offers))
	for i, offer := range offers {
		key := keys[offer.ID]
		if states[i] = knownState(key, offer); states[i] != "" {
			continue
		}
		switch {
		case key.State != "":
			key.DeniedKey, states[i] = offer.PublicKey, wire.KeyDenied
		case f.Settings.AutoAccept:
			key.PublicKey, key.State, states[i] = offer.PublicKey, wire.KeyAccepted, wire.KeyAccepted
		case pending >= f.Settings.MaxPendingKeys:
			states[i] = offerRefused
			continue
		default:
			key.PublicKey, key.State, states[i] = offer.PublicKey, wire.KeyPending, wire.KeyPending
			pending++
		}
		keys[offer.ID] = key
		tx.SaveKey(key)
		// An accepted agent's event comes with its Hello.
		if states[i] != wire.KeyAccepted {
			tx.Emit(authEvent(offer.ID, offer.PublicKey, states[i]))
		}
	}
	return states, nil
}

func authEvent(agent, publicKey, state string) store.NewEvent {
	act := map[string]string{wire.KeyPending: "pend", wire.KeyAccepted: "accept", wire.KeyDenied: "denied"}[state]
	return store.NewEvent{Tag: "salt/auth", Origin: store.OriginSystem, Agent: agent,
		Data: value.DictOf("result", state != wire.KeyDenied, "act", act, "id", agent, "pub", publicKey)}
}
