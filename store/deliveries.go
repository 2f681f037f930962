package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// Senders repeat what they have had no answer to. So each event may come with keys, which are stored in its own commit;
// one that comes with a key that is already there makes no event, and gets the first one's id.

// DeliveryMemory is how long a repeated delivery is recognised.
const DeliveryMemory = 7 * 24 * time.Hour

// DeliveryKey names something that its sender may send again.
type DeliveryKey struct {
	// Scope is whose key it is, such as a hook's path or an agent.
	Scope, Key string
	// BodyHash, if set, must be the same in a repeat.
	BodyHash []byte
	// Recurs, if set, names a kind of delivery that may truly come again under this key. The key then marks a repeat
	// only if it was first used for something else. It rules out BodyHash.
	Recurs string
}

// mark is what is stored with the key, to compare a later use with.
func (k DeliveryKey) mark() []byte {
	if k.Recurs != "" {
		return []byte(k.Recurs)
	}
	return k.BodyHash
}

func (k DeliveryKey) digest() []byte {
	scope := sha256.Sum256([]byte(k.Scope))
	digest := sha256.Sum256(append(scope[:], k.Key...))
	return digest[:]
}

// Delivery is an event, and the keys by any of which a repeat is known.
type Delivery struct {
	Event NewEvent
	Keys  []DeliveryKey
	// Then, if set, adds to the transaction that stores the event. It is not called for a repeat.
	Then func(tx *Tx, event NewEvent)
}

// Delivered is the outcome of a Delivery.
type Delivered struct {
	// EventID is the first delivery's, if this one is a repeat.
	EventID  string
	Repeated bool
	// Conflict says that the key was first used with another body.
	Conflict bool
}

// Deliver commits an event unless it is a repeat, sharing the commit with others that arrive meanwhile.
func (s *Store) Deliver(ctx context.Context, delivery Delivery) (Delivered, error) {
	return s.deliveries.Do(ctx, delivery)
}

func deliver(ctx context.Context, tx *Tx, deliveries []Delivery) ([]Delivered, error) {
	return tx.Deliver(ctx, deliveries)
}

// Deliver emits each event that is not a repeat.
func (t *Tx) Deliver(ctx context.Context, deliveries []Delivery) ([]Delivered, error) {
	outcomes := make([]Delivered, len(deliveries))
	var claims []deliveryRow
	for i, delivery := range deliveries {
		outcomes[i].EventID = NewID()
		for _, key := range delivery.Keys {
			claims = append(claims, deliveryRow{key.digest(), key.mark(), outcomes[i].EventID})
		}
	}
	firsts, err := t.claimDeliveries(ctx, claims)
	if err != nil {
		return nil, err
	}
	for i, delivery := range deliveries {
		delivery.Event.ID = outcomes[i].EventID
		for _, key := range delivery.Keys {
			first := firsts[string(key.digest())]
			alike := bytes.Equal(first.BodyHash, key.mark())
			if first.Answer != delivery.Event.ID && (key.Recurs == "" || !alike) {
				outcomes[i] = Delivered{EventID: first.Answer, Repeated: true, Conflict: key.BodyHash != nil && !alike}
				break
			}
		}
		if !outcomes[i].Repeated {
			t.Emit(delivery.Event)
			if delivery.Then != nil {
				delivery.Then(t, delivery.Event)
			}
		} else if len(delivery.Keys) > 1 {
			// Its other keys may be new, and must not name an event that was never stored.
			t.queue(`UPDATE deliveries SET answer = $3 WHERE key = ANY ($1) AND answer = $2`,
				column(delivery.Keys, DeliveryKey.digest), delivery.Event.ID, outcomes[i].EventID)
			redirect(firsts, delivery.Event.ID, outcomes[i].EventID)
		}
	}
	return outcomes, nil
}

func redirect(firsts map[string]deliveryRow, from, to string) {
	for key, first := range firsts {
		if first.Answer == from {
			first.Answer = to
			firsts[key] = first
		}
	}
}

// FirstAnswer records answer under key, unless an earlier one is there, and returns the one that stands.
func (t *Tx) FirstAnswer(ctx context.Context, key DeliveryKey, answer string) (string, error) {
	firsts, err := t.claimDeliveries(ctx, []deliveryRow{{key.digest(), key.BodyHash, answer}})
	return firsts[string(key.digest())].Answer, err
}

// ClaimKeys records keys, and tells for each whether this is its first use.
func (t *Tx) ClaimKeys(ctx context.Context, keys []DeliveryKey) ([]bool, error) {
	ours := NewID()
	firsts, err := t.claimDeliveries(ctx,
		column(keys, func(key DeliveryKey) deliveryRow { return deliveryRow{Key: key.digest(), Answer: ours} }))
	return column(keys, func(key DeliveryKey) bool { return firsts[string(key.digest())].Answer == ours }), err
}

type deliveryRow struct {
	Key, BodyHash []byte
	Answer        string
}

// claimDeliveries returns the first claim on each key. The empty update makes the statement wait for, and return,
// a row that another server is inserting at this moment.
func (t *Tx) claimDeliveries(ctx context.Context, claims []deliveryRow) (map[string]deliveryRow, error) {
	if len(claims) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(claims, func(a, b deliveryRow) int { return bytes.Compare(a.Key, b.Key) })
	claims = slices.CompactFunc(claims, func(a, b deliveryRow) bool { return bytes.Equal(a.Key, b.Key) })
	rows, err := many(ctx, t.db, pgx.RowToStructByPos[deliveryRow], `
		INSERT INTO deliveries (key, body_hash, answer)
		SELECT key, coalesce(body_hash, ''), answer
		FROM unnest($1::bytea[], $2::bytea[], $3::text[]) d (key, body_hash, answer)
		ON CONFLICT (key) DO UPDATE SET answer = deliveries.answer
		RETURNING key, body_hash, answer`,
		column(claims, func(c deliveryRow) []byte { return c.Key }),
		column(claims, func(c deliveryRow) []byte { return c.BodyHash }),
		column(claims, func(c deliveryRow) string { return c.Answer }))
	firsts := make(map[string]deliveryRow, len(rows))
	for _, row := range rows {
		firsts[string(row.Key)] = row
	}
	return firsts, err
}

// ForgetOldDeliveries removes up to limit keys that are past DeliveryMemory, and returns how many.
func (q Queries) ForgetOldDeliveries(ctx context.Context, limit int) (int, error) {
	done, err := exec(ctx, q.db, `
		DELETE FROM deliveries WHERE key IN (SELECT key FROM deliveries WHERE created_at < now() - $1::interval LIMIT $2)`,
		DeliveryMemory, limit)
	return int(done.RowsAffected()), err
}
