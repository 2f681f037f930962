package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// The statuses of a message.
const (
	MessagePending   = "pending"
	MessageDelivered = "delivered"
	MessageGivenUp   = "given_up"
)

// Message is a notification for one destination, with the log of its delivery.
type Message struct {
	ID, Destination, Kind string
	// Thread is shared by the messages that a destination must get in order.
	Thread, Body, Status string
	// Round counts redeliveries, and Tries the tries of this round.
	Round, Tries int
	Log          []Try
	CreatedAt    time.Time
	// TimeLeft is how long it may still be tried.
	TimeLeft time.Duration
}

// Try is one attempt at a delivery.
type Try struct {
	At time.Time `json:"at"`
	// Error is "" if the receiver took the message.
	Error string `json:"error"`
}

const messageColumns = `id, destination, kind, thread, body, status, round, tries, log, created_at, give_up_at - now()`

// InsertMessage stores a new message.
func (t *Tx) InsertMessage(m Message) {
	t.queue(`
		INSERT INTO messages (id, destination, kind, thread, body, status, log, give_up_at, ended_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, now() + $8::interval, CASE WHEN $6 <> 'pending' THEN now() END)`,
		m.ID, m.Destination, m.Kind, m.Thread, m.Body, m.Status, append([]Try{}, m.Log...), m.TimeLeft)
}

// PendingMessages counts those of one kind that wait for a destination.
func (q Queries) PendingMessages(ctx context.Context, destination, kind string) (int, error) {
	return one(ctx, q.db, pgx.RowTo[int],
		`SELECT count(*) FROM messages WHERE destination = $1 AND status = 'pending' AND kind = $2`, destination, kind)
}

// MessageFilter picks messages. A zero field picks all.
type MessageFilter struct {
	ID, Destination, Status string
	Limit                   int
}

// Messages lists messages, newest first.
func (q Queries) Messages(ctx context.Context, filter MessageFilter) ([]Message, error) {
	var where conditions
	where.addText(`id = %s`, filter.ID)
	where.addText(`destination = %s`, filter.Destination)
	where.addText(`status = %s`, filter.Status)
	sql := `SELECT ` + messageColumns + ` FROM messages` + where.clause() +
		` ORDER BY seq DESC LIMIT nullif(` + where.bind(filter.Limit) + `, 0)`
	return many(ctx, q.db, pgx.RowToStructByPos[Message], sql, where.args...)
}

// Ahead is the pending messages before one in its thread.
type Ahead struct {
	Count int
	// NextTryIn is how long the first of them pauses yet.
	NextTryIn time.Duration
}

// AheadInThread returns what must be delivered, or given up on, before a message.
func (q Queries) AheadInThread(ctx context.Context, m Message) (Ahead, error) {
	return one(ctx, q.db, pgx.RowToStructByPos[Ahead], `
		SELECT count(*), greatest(max(next_try_at) - now(), '0') FROM messages
		WHERE destination = $1 AND thread = $2 AND status = 'pending'
		      AND seq < (SELECT seq FROM messages WHERE id = $3)`,
		m.Destination, m.Thread, m.ID)
}

// RecordTry stores a message's Status, Tries and Log, unless its round is over.
func (q Queries) RecordTry(ctx context.Context, m Message, nextIn time.Duration) error {
	_, err := exec(ctx, q.db, `
		UPDATE messages SET status = $3, tries = $4, log = $5, next_try_at = now() + $6::interval,
		                    ended_at = CASE WHEN $3 <> 'pending' THEN now() END
		WHERE id = $1 AND round = $2 AND status = 'pending'`, m.ID, m.Round, m.Status, m.Tries, m.Log, nextIn)
	return err
}

// ReopenMessage makes a message pending for a new round, which it returns. With onlyLatest it returns ErrNotFound for
// one after which its thread has delivered another.
func (t *Tx) ReopenMessage(ctx context.Context, id string, patience time.Duration, onlyLatest bool) (int, error) {
	return one(ctx, t.db, pgx.RowTo[int], `
		UPDATE messages m SET status = 'pending', round = round + 1, tries = 0, next_try_at = now(),
		                      give_up_at = now() + $2::interval, ended_at = NULL
		WHERE id = $1 AND NOT ($3 AND EXISTS (
			SELECT FROM messages
			WHERE destination = m.destination AND thread = m.thread AND seq > m.seq AND status = 'delivered'))
		RETURNING round`, id, patience, onlyLatest)
}

// Undelivered is a destination's messages that have one status, and the newest of them.
type Undelivered struct {
	Destination, Status string
	Count               int
	Summary, Error      string
	At                  time.Time
}

// Undelivered lists what was given up on within a time, and what is pending after a try that failed.
func (q Queries) Undelivered(ctx context.Context, within time.Duration) ([]Undelivered, error) {
	return many(ctx, q.db, pgx.RowToStructByPos[Undelivered], `
		SELECT g.destination, g.status, g.count, body::json ->> 'summary',
		       coalesce(log -> -1 ->> 'error', ''), created_at
		FROM (SELECT destination, status, count(*), max(seq) AS seq FROM messages
		      WHERE status <> 'delivered' AND (status = 'pending' AND tries > 0 OR ended_at > now() - $1::interval)
		      GROUP BY 1, 2) g JOIN messages USING (seq)
		ORDER BY 2, 1`, within)
}

// PruneMessages removes up to limit messages that ended before a time, and returns how many. It also clears up after
// destinations that are no longer in the settings.
func (q Queries) PruneMessages(ctx context.Context, before time.Time, limit int) (int, error) {
	return one(ctx, q.db, pgx.RowTo[int], `
		WITH abandoned AS (
			UPDATE messages SET status = 'given_up', ended_at = now()
			WHERE status = 'pending' AND give_up_at < now() - interval '2 hours'),
		unread AS (DELETE FROM notices WHERE created_at < now() - $3::interval),
		stale AS (DELETE FROM troubles WHERE changed_at < now() - interval '1 year'),
		removed AS (
			DELETE FROM messages
			WHERE seq = ANY (ARRAY(SELECT seq FROM messages WHERE ended_at < $1 ORDER BY seq LIMIT $2)) RETURNING 1)
		SELECT count(*) FROM removed`, before, limit, DeliveryMemory)
}
