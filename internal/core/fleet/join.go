package fleet

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"time"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/jointoken"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// JoinTokens lists the join tokens, newest first.
func (f *Fleet) JoinTokens(ctx context.Context) ([]store.JoinToken, error) {
	return f.store.JoinTokens(ctx)
}

// join accepts a key in the commit that spends the offer's token. A token that admits nobody is a refusal, and leaves
// no key behind, whatever auto_accept says.
func (f *Fleet) join(ctx context.Context, offer wire.KeyOffer) error {
	// This first look keeps strangers away from the lock on keys.
	_, err := f.tokenFor(ctx, f.store.Queries, offer)
	if err == nil {
		err = f.store.Write(ctx, func(tx *store.Tx) error { return f.spendToken(ctx, tx, offer) })
	}
	if wire.HasCode(err, wire.CodeRefused) && f.refusalLog.Allow() {
		f.log.Warn("a host may not join", "id", offer.ID, "cause", err)
	}
	return err
}

func (f *Fleet) spendToken(ctx context.Context, tx *store.Tx, offer wire.KeyOffer) error {
	keys, err := tx.LockKeys(ctx, []string{offer.ID})
	key := keys[offer.ID]
	if err != nil || key.State == wire.KeyAccepted && key.PublicKey == offer.PublicKey {
		return err
	}
	token, err := f.tokenFor(ctx, tx.Queries, offer)
	if err != nil {
		return err
	}
	if !isUndecided(key) {
		return refuseJoin("a key is %s under the id %s already; delete it first, with `brine key -d %[2]s`",
			key.State, offer.ID)
	}
	accepted := KeyChange{Keys: []ListedKey{{Agent: offer.ID, PublicKey: offer.PublicKey}}, To: wire.KeyAccepted}
	if key.DeniedKey == offer.PublicKey {
		accepted.Keys[0].State = wire.KeyDenied
	}
	if _, err := f.ChangeKeysIn(ctx, tx, accepted); err != nil {
		return err
	}
	finger := wire.Fingerprint(offer.PublicKey)
	tx.SpendJoinToken(token.ID, finger, offer.ID)
	tx.Emit(store.NewEvent{
		Tag: "brine/join/" + offer.ID, Origin: store.OriginSystem, Agent: offer.ID,
		Data: value.DictOf("id", offer.ID, "finger", finger, "token_id", token.ID, wire.JoinedGrain, token.Grains),
	})
	return tx.SetTrustedGrain(ctx, offer.ID, wire.JoinedGrain, token.Grains)
}

// tokenFor returns the offer's token if that admits it. Only who holds the secret learns more than that it is unknown.
func (f *Fleet) tokenFor(ctx context.Context, db store.Queries, offer wire.KeyOffer) (store.JoinToken, error) {
	given, err := jointoken.Parse(offer.JoinToken)
	if err != nil {
		return store.JoinToken{}, refuseJoin("%v", err)
	}
	token, err := db.JoinToken(ctx, given.ID)
	switch {
	case err != nil && !errors.Is(err, store.ErrNotFound):
		return token, err
	case subtle.ConstantTimeCompare(token.SecretHash, given.Hash()) != 1:
		return token, refuseJoin("this server did not make the join token, or it expired long ago")
	case token.State == store.JoinExpired:
		return token, refuseJoin("the join token %s expired at %s", token.ID, token.ExpiresAt.UTC().Format(time.RFC3339))
	case token.State != store.JoinOpen:
		return token, refuseJoin("the join token %s is %s", token.ID, token.State)
	case !glob.Match(token.Agent, offer.ID):
		return token, refuseJoin("the join token %s is for %s, and this agent's id is %s", token.ID, token.Agent, offer.ID)
	}
	if rejected, err := f.AutoRejects(offer.ID); err != nil {
		return token, err
	} else if rejected {
		return token, refuseJoin("autoreject_file names %s", offer.ID)
	}
	again, err := db.HasJoined(ctx, token.ID, wire.Fingerprint(offer.PublicKey))
	if again {
		err = refuseJoin("the join token %s has admitted this key before, and admits a key only once", token.ID)
	}
	return token, err
}

func refuseJoin(format string, details ...any) error {
	return refusal(wire.CodeRefused, fmt.Sprintf(format, details...))
}
