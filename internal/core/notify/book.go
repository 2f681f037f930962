package notify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/store"
)

// mostPending bounds the messages of one kind that wait for one destination, so that successes crowd out no failure.
const mostPending = 1000

// book is one transaction that makes messages.
type book struct {
	*Service
	ctx      context.Context
	tx       *store.Tx
	now      time.Time
	troubles map[store.TroubleKey]*trouble
	// pruned holds the troubles that have been rid of deleted agents.
	pruned map[*trouble]bool
	// pending counts by destination and kind.
	pending map[[2]string]int
}

// write runs work in the transaction that settles notices.
func (s *Service) write(ctx context.Context, notices []int64, work func(*book) error) error {
	return s.Store.Write(ctx, func(tx *store.Tx) (err error) {
		b := &book{
			Service: s, ctx: ctx, tx: tx,
			troubles: map[store.TroubleKey]*trouble{}, pruned: map[*trouble]bool{}, pending: map[[2]string]int{},
		}
		if b.now, err = tx.SettleNotices(ctx, notices); err != nil {
			return err
		}
		if err := work(b); err != nil {
			return err
		}
		return b.saveTroubles()
	})
}

func (b *book) trouble(key store.TroubleKey) (_ *trouble, err error) {
	if b.troubles[key] == nil {
		b.troubles[key], err = readTrouble(b.ctx, b.tx.Queries, key)
	}
	return b.troubles[key], err
}

// readTrouble never returns nil.
func readTrouble(ctx context.Context, db store.Queries, key store.TroubleKey) (*trouble, error) {
	t := &trouble{}
	state, err := db.Trouble(ctx, key)
	if errors.Is(err, store.ErrNotFound) {
		return t, nil
	} else if err != nil {
		return t, err
	}
	return t, json.Unmarshal([]byte(state), t)
}

func (b *book) saveTroubles() error {
	for key, t := range b.troubles {
		state, err := json.Marshal(t)
		switch {
		case err != nil:
			return err
		case len(t.Incidents)+len(t.Recoveries) == 0:
			b.tx.ForgetTrouble(key)
		default:
			b.tx.SaveTrouble(key, string(state), t.nextDue())
		}
	}
	return nil
}

// addAll passes over what has been told. Each part of a chain has a notice, and they can fall into different rounds.
func (b *book) addAll(all []*news) error {
	keys := make([]store.DeliveryKey, len(all))
	for i, found := range all {
		keys[i] = store.DeliveryKey{Scope: "notify", Key: found.once}
	}
	isNew, err := b.tx.ClaimKeys(b.ctx, keys)
	for i, found := range all {
		for _, d := range b.Settings.destinations {
			if err == nil && isNew[i] && d.follows(found.origin) {
				err = b.add(d, found)
			}
		}
	}
	return err
}

func (b *book) add(d *destination, found *news) error {
	m := found.message
	m.Time = b.now
	// Each commit has a status of its own, so none is held back.
	if d.format.needsCommit {
		return b.offer(d, found.commit.SHA, m)
	}
	if m.Kind != kindFailure && m.Kind != kindSuccess {
		return b.offer(d, "", m)
	}
	key := store.TroubleKey{Destination: d.name, Subject: found.key}
	t, err := b.trouble(key)
	if err != nil {
		return err
	}
	if m.Kind == kindFailure {
		t.fail(m, found.fingerprint, found.agents, found.began, b.now)
		return b.release(key)
	}
	deleted, err := b.deletedAgents(t)
	if err != nil {
		return err
	}
	recovery := m
	recovery.Kind, recovery.Summary = kindRecovery, m.Subject+" has recovered"
	if !t.succeed(recovery, slices.Concat(found.agents, deleted), found.began, b.now) {
		err = b.offer(d, "", m)
	} else if !d.wants(kindRecovery) {
		err = b.offer(d, key.Subject, m)
	}
	return errors.Join(err, b.release(key))
}

// deletedAgents lists, once, the failing agents that could never succeed.
func (b *book) deletedAgents(t *trouble) (deleted []string, _ error) {
	if b.pruned[t] || len(t.Incidents) == 0 {
		return nil, nil
	}
	b.pruned[t] = true
	ids := t.failing()
	agents, err := b.Roster.Lookup(b.ctx, ids...)
	for i, agent := range agents {
		if agent == nil || !agent.Accepted() {
			deleted = append(deleted, ids[i])
		}
	}
	return deleted, err
}

// release makes the messages that troubles have due.
func (b *book) release(keys ...store.TroubleKey) error {
	for _, key := range keys {
		d, findErr := b.Settings.find(key.Destination)
		t, readErr := b.trouble(key)
		if err := errors.Join(findErr, readErr); err != nil {
			return err
		}
		for _, m := range t.take(b.now, d.wants(kindRecovery)) {
			if err := b.offer(d, key.Subject, m); err != nil {
				return err
			}
		}
	}
	return nil
}

// offer posts a message if the destination wants its kind.
func (b *book) offer(d *destination, thread string, m message) (err error) {
	if d.wants(m.Kind) {
		_, err = b.post(d, thread, m)
	}
	return err
}

// post stores a message with its River job. One for which there is no room is stored as given up.
func (b *book) post(d *destination, thread string, m message) (stored store.Message, err error) {
	share := [2]string{d.name, m.Kind}
	if _, counted := b.pending[share]; !counted {
		if b.pending[share], err = b.tx.PendingMessages(b.ctx, d.name, m.Kind); err != nil {
			return stored, err
		}
	}
	m.seal()
	body, err := json.Marshal(m)
	if thread == "" {
		thread = m.ID
	}
	stored = store.Message{
		ID: m.ID, Destination: d.name, Kind: m.Kind, Thread: thread, Body: string(body), Status: store.MessagePending,
		TimeLeft: d.GiveUpAfter,
	}
	if b.pending[share] < mostPending {
		b.pending[share]++
		enqueue(b.tx, d, stored)
	} else {
		stored.Status = store.MessageGivenUp
		stored.Log = []store.Try{{At: b.now, Error: fmt.Sprintf("%d messages of this kind already wait", mostPending)}}
	}
	b.tx.InsertMessage(stored)
	return stored, err
}

// seal gives a message its id, and the form in which it is sent.
func (m *message) seal() {
	m.ID, m.Type, m.Time = "msg_"+strings.ReplaceAll(store.NewID(), "-", ""), "brine."+m.Kind, m.Time.UTC()
	m.Summary, m.Agents = oneLine(m.Summary, longestSummary), slices.Clone(m.Agents)
	for i, each := range m.Agents {
		m.Agents[i].Error = oneLine(each.Error, longestLine)
	}
}
