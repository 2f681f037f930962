package store

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// Topics that concern everyone.
const (
	// TopicEvents is signalled when events have been stored.
	TopicEvents = "events"
	// TopicKeys is signalled when any agent's key has changed.
	TopicKeys = "keys"
	// TopicAwaitedTags is signalled when a run that awaits events has been saved.
	TopicAwaitedTags = "awaited tags"
)

// AgentTopic is signalled when an agent may have work, or its key has changed.
func AgentTopic(agent string) string { return "a:" + agent }

// JobTopic is signalled when a task of the job has ended, or its status has changed.
func JobTopic(jid string) string { return "j:" + jid }

// JobEndTopic is signalled when the job has ended.
func JobEndTopic(jid string) string { return "e:" + jid }

const (
	signalChannel = "brine"
	everyTopic    = "*"
	// Postgres refuses a payload of 8,000 bytes.
	largestPayload = 7900
	// A signal is only a hint, so waiters look again this often by themselves.
	lookAgainEvery = time.Second
)

// Signals tells waiters that they should read the database again. It carries no data.
type Signals struct {
	mutex   sync.Mutex
	watches map[string]*watch
}

type watch struct {
	changed  chan struct{}
	watchers int
}

func newSignals() *Signals {
	return &Signals{watches: map[string]*watch{}}
}

// Watch returns a channel that closes at the topic's next signal. Call it before reading, and stop when done.
func (s *Signals) Watch(topic string) (changed <-chan struct{}, stop func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	current := s.watches[topic]
	if current == nil {
		current = &watch{changed: make(chan struct{})}
		s.watches[topic] = current
	}
	current.watchers++
	return current.changed, func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		current.watchers--
		if current.watchers == 0 && s.watches[topic] == current {
			delete(s.watches, topic)
		}
	}
}

// Wake signals topics on this server alone. It signals all of them under one lock, so a waiter that is woken by one
// and watches again cannot be woken a second time by the rest.
func (s *Signals) Wake(topics ...string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, topic := range topics {
		if topic == everyTopic {
			for _, each := range s.watches {
				close(each.changed)
			}
			clear(s.watches)
		} else if current := s.watches[topic]; current != nil {
			close(current.changed)
			delete(s.watches, topic)
		}
	}
}

// WakeAll signals every topic on this server alone.
func (s *Signals) WakeAll() { s.Wake(everyTopic) }

// Until calls look, and again after each signal and every second, until it is done or fails. It rides out a database
// that is unavailable, and holds no connection while it waits.
func (s *Signals) Until(ctx context.Context, topic string, look func() (done bool, err error)) error {
	ticker := time.NewTicker(lookAgainEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		changed, stop := s.Watch(topic)
		done, err := look()
		if err == nil && done || err != nil && !Unavailable(err) {
			stop()
			return err
		}
		select {
		case <-changed:
		case <-ticker.C:
		case <-ctx.Done():
		}
		stop()
	}
	return ctx.Err()
}

// signalOthers sends nothing while this server is the only one, since every NOTIFY wakes every listener's process.
func (t *Tx) signalOthers() {
	if len(t.topics) > 0 {
		t.queue(`SELECT pg_notify($1, $2) WHERE EXISTS (SELECT FROM servers WHERE id <> $3)`,
			signalChannel, signalPayload(t.store.ServerID, t.topics), t.store.ServerID)
	}
}

func signalPayload(serverID string, topics map[string]struct{}) string {
	var payload strings.Builder
	payload.WriteString(serverID)
	for topic := range topics {
		payload.WriteString("\n" + topic)
		if payload.Len() > largestPayload {
			return serverID + "\n" + everyTopic
		}
	}
	return payload.String()
}

// relaySignals passes on other servers' signals for a time.
func (s *Store) relaySignals(ctx context.Context, conn *pgx.Conn, lasting time.Duration) error {
	limited, cancel := context.WithTimeout(ctx, lasting)
	defer cancel()
	for {
		notification, err := conn.WaitForNotification(limited)
		if err != nil && limited.Err() != nil && !conn.IsClosed() {
			return ctx.Err()
		}
		if err != nil {
			return err
		}
		sender, topics, _ := strings.Cut(notification.Payload, "\n")
		if sender != s.ServerID {
			s.Signals.Wake(strings.Split(topics, "\n")...)
		}
	}
}
