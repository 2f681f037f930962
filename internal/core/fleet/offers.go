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
		stop()
		if !again {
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

// judgedOffer is an offer, and the state that the settings ask for if its key is new or pending.
type judgedOffer struct {
	wire.KeyOffer
	verdict string
}

func (f *Fleet) stateOf(ctx context.Context, offer wire.KeyOffer) (string, error) {
	known, err := f.roster.Lookup(ctx, offer.ID)
	if err != nil {
		return "", err
	}
	var key store.Key
	if known[0] != nil {
		key = known[0].Key
	}
	if succeeded, err := f.succeed(ctx, key, offer); succeeded || err != nil {
		return wire.KeyAccepted, err
	}
	if offer.JoinToken != "" && (isUndecided(key) || key.PublicKey != offer.PublicKey) {
		return wire.KeyAccepted, f.join(ctx, offer)
	}
	judged := judgedOffer{offer, wire.KeyPending}
	if isUndecided(key) {
		if judged.verdict, err = f.autosign.verdict(offer); err != nil {
			return "", err
		}
	}
	if state := knownState(key, judged); state != "" {
		return state, nil
	}
	if key.State == "" && judged.verdict == wire.KeyRejected {
		if room, err := f.hasRoomForRejected(ctx); !room || err != nil {
			return wire.KeyRejected, err
		}
	}
	state, err := f.offers.Do(ctx, judged)
	if state == offerRefused {
		return "", refusal(wire.CodeUnavailable,
			fmt.Sprintf("%d keys are pending, which is the limit max_pending_keys", f.Settings.MaxPendingKeys))
	}
	if state == wire.KeyAccepted && err == nil {
		f.autosign.spendStub(offer.ID)
	}
	return state, err
}

// AutoRejects tells whether autoreject_file names an id. It overrides every way in but an operator's decision.
func (f *Fleet) AutoRejects(id string) (bool, error) {
	return f.autosign.rejects(id)
}

// Autosigns tells whether the settings let a machine claim this id, with no operator to vouch for it.
func (f *Fleet) Autosigns(id string) bool {
	a := f.autosign
	return a.All || a.GrainsDir != "" || namesID(a.trustedLines(a.SignFile), id)
}

// hasRoomForRejected bounds what strangers can have stored by way of autoreject_file.
func (f *Fleet) hasRoomForRejected(ctx context.Context) (bool, error) {
	agents, err := f.roster.All(ctx)
	rejected := 0
	for _, agent := range agents {
		if agent.State == wire.KeyRejected {
			rejected++
		}
	}
	return rejected < f.Settings.MaxPendingKeys, err
}

func isUndecided(key store.Key) bool {
	return key.State == "" || key.State == wire.KeyPending
}

// settles tells whether the verdict decides about a key that is pending.
func (o judgedOffer) settles(key store.Key) bool {
	return key.State == wire.KeyPending &&
		(o.verdict == wire.KeyRejected || o.verdict == wire.KeyAccepted && key.PublicKey == o.PublicKey)
}

// knownState is the answer to an offer that changes nothing, or "".
func knownState(key store.Key, offer judgedOffer) string {
	switch {
	case key.State == "", offer.settles(key):
		return ""
	case key.PublicKey == offer.PublicKey, key.State == wire.KeyRejected:
		return key.State
	case key.DeniedKey == offer.PublicKey:
		return wire.KeyDenied
	}
	return ""
}

func (f *Fleet) writeOffers(ctx context.Context, tx *store.Tx, offers []judgedOffer) ([]string, error) {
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
		case offer.settles(key):
			key.State, states[i] = offer.verdict, offer.verdict
		case key.State != "":
			key.DeniedKey, states[i] = offer.PublicKey, wire.KeyDenied
		case offer.verdict != wire.KeyPending:
			key.PublicKey, key.State, states[i] = offer.PublicKey, offer.verdict, offer.verdict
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
			f.emitAuth(tx, offer.ID, offer.PublicKey, acts[states[i]])
		}
	}
	return states, nil
}

// acts are Salt's words for a key's state, in the event salt/auth.
var acts = map[string]string{
	wire.KeyPending: "pend", wire.KeyAccepted: "accept", wire.KeyRejected: "reject", wire.KeyDenied: "denied",
}

const actFull = "full"

func (f *Fleet) emitAuth(tx *store.Tx, agent, publicKey, act string) {
	if !f.Settings.AuthEvents {
		return
	}
	result := act == acts[wire.KeyPending] || act == acts[wire.KeyAccepted]
	tx.Emit(store.NewEvent{Tag: "salt/auth", Origin: store.OriginSystem, Agent: agent,
		Data: value.DictOf("result", result, "act", act, "id", agent, "pub", publicKey)})
}
