package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/brine-sh/brine/internal/data/value"
)

// Where an event came from.
const (
	OriginHook   = "hook"
	OriginAgent  = "agent"
	OriginJob    = "job"    // a job began, or a task of it returned; CauseJID is that job
	OriginSystem = "system" // keys, presence and the like
	OriginServer = "server" // sent by a runner or a user
)

// HookTag begins the tag of every hook's event.
const HookTag = "salt/netapi/hook"

// LongestTag keeps a tag well inside what an index entry can hold.
const LongestTag = 1024

// StampLayout is the form of an event's _stamp.
const StampLayout = "2006-01-02T15:04:05.000000"

// NewEvent is an event to store.
type NewEvent struct {
	// ID is made by Emit if it is empty.
	ID     string
	Tag    string
	Data   *value.Dict
	Origin string
	// Agent is the agent that sent it, or that it is about.
	Agent string
	// Sender is whose share of the backlog its reactions count in. With an Agent, it is that agent's.
	Sender string
	// Poster is the user who posted a hook, as backend:name, if one did.
	Poster   string
	CauseJID string
	// ReplayOf is the event that this one is a copy of, if it is one.
	ReplayOf string
	// TakenBy is set for a hook that needs no rule, as TakeUp would set it.
	TakenBy  string
	Periodic bool
	// ReturnOf is the task whose stored result Data holds under "return", if there is one.
	ReturnOf *Task
	// Age is how long ago it happened.
	Age time.Duration
}

// Event is a stored event.
type Event struct {
	// Seq rises in commit order, so it serves as a cursor.
	Seq      int64
	ID       string
	Tag      string
	Data     *value.Dict
	Origin   string
	Agent    string
	Poster   string
	CauseJID string
	ReplayOf string
	// Chain is shared by all that one first cause led to, and Depth counts the reactions since.
	Chain      string
	Depth      int
	Periodic   bool
	HappenedAt time.Time
}

// NewID returns an id for an event or a chain. Such ids rise with time, which keeps their index compact.
func NewID() string {
	return uuid.Must(uuid.NewV7()).String()
}

// CheckTag tells why tag cannot be an event's.
func CheckTag(tag string) error {
	switch {
	case tag == "":
		return errors.New("an event's tag may not be empty")
	case len(tag) > LongestTag:
		return fmt.Errorf("an event's tag may not be longer than %d bytes", LongestTag)
	case !utf8.ValidString(tag) || strings.ContainsFunc(tag, unicode.IsControl):
		return fmt.Errorf("the tag %q holds a control character, or is not UTF-8", tag)
	}
	return nil
}

// Emit stores an event with the transaction, together with its pending reactions, and returns its id.
func (t *Tx) Emit(event NewEvent) string {
	if event.ID == "" {
		event.ID = NewID()
	}
	event.Data = event.Data.Clone()
	event.Data.Set("_stamp", time.Now().Add(-event.Age).UTC().Format(StampLayout))
	t.events = append(t.events, event)
	return event.ID
}

// storeEvents goes last in a transaction. Its lock, which keeps seq in commit order, is then held only while
// Postgres commits, and never while waiting for another lock or for this process.
func (t *Tx) storeEvents(reactions []newReaction) error {
	if len(t.events) == 0 {
		return nil
	}
	var values encoder
	stored := column(t.events, values.encodeEvent)
	t.queue(`SELECT pg_advisory_xact_lock(hashtextextended('brine events', 0))`)
	t.queue(`
		INSERT INTO events (id, tag, data, origin, agent, cause_jid, chain, depth, periodic, happened_at, result_task,
		                    result_size, poster, replay_of, taken_by)
		SELECT e.id::uuid, e.tag, e.data, e.origin, nullif(e.agent, ''), nullif(e.cause_jid, ''),
		       coalesce(cause.chain, e.id::uuid), coalesce(cause.depth, 0), e.periodic, now() - e.age, e.task, e.size,
		       nullif(e.poster, ''), nullif(e.replay_of, '')::uuid, e.taken_by
		FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::bool[], $8::interval[],
		            $9::bigint[], $10::int[], $11::text[], $12::text[], $13::text[])
		     WITH ORDINALITY e (id, tag, data, origin, agent, cause_jid, periodic, age, task, size, poster, replay_of,
		                        taken_by, place)
		LEFT JOIN LATERAL (
			SELECT jid, chain, depth FROM jobs WHERE e.cause_jid <> '' AND jid = e.cause_jid LIMIT 1) cause ON true
		ORDER BY e.place`,
		column(t.events, func(e NewEvent) string { return e.ID }),
		column(t.events, func(e NewEvent) string { return e.Tag }),
		column(stored, func(e storedEvent) string { return e.data }),
		column(t.events, func(e NewEvent) string { return e.Origin }),
		column(t.events, func(e NewEvent) string { return e.Agent }),
		column(t.events, func(e NewEvent) string { return CleanText(e.CauseJID) }),
		column(t.events, func(e NewEvent) bool { return e.Periodic }),
		column(t.events, func(e NewEvent) time.Duration { return e.Age }),
		column(stored, func(e storedEvent) *int64 { return e.task }),
		column(stored, func(e storedEvent) *int64 { return e.size }),
		column(t.events, func(e NewEvent) string { return CleanText(e.Poster) }),
		column(t.events, func(e NewEvent) string { return e.ReplayOf }),
		t.takers(reactions))
	t.storeReactions(reactions)
	t.Wake(TopicEvents)
	return values.err
}

// eventColumnsWith takes an expression that is e.data where the data is wanted, and otherwise NULL.
func eventColumnsWith(data string) string {
	return `e.seq, e.id, e.tag, ` + data + `,
		CASE WHEN e.result_task IS NOT NULL AND ` + data +
		` IS NOT NULL THEN (SELECT packed FROM tasks WHERE id = e.result_task) END,
		e.origin, coalesce(e.agent, ''), coalesce(e.cause_jid, ''),
		e.chain, e.depth, e.periodic, e.happened_at, coalesce(e.poster, ''), coalesce(e.replay_of::text, '')`
}

var (
	eventColumns = eventColumnsWith(`e.data`)
	// eventHeads reads an event without its data.
	eventHeads = eventColumnsWith(`NULL::text`)
)

func (e *Event) fields() []any {
	putBack := unpacked(func(result any) { e.Data.Set("return", result) })
	return []any{&e.Seq, &e.ID, &e.Tag, decoded(&e.Data), putBack, &e.Origin, &e.Agent, &e.CauseJID,
		&e.Chain, &e.Depth, &e.Periodic, &e.HappenedAt, &e.Poster, &e.ReplayOf}
}

func scanEvent(row pgx.CollectableRow) (event Event, err error) {
	err = row.Scan(event.fields()...)
	return event, err
}

// Event returns the event with that id.
func (q Queries) Event(ctx context.Context, id string) (Event, error) {
	parsed, err := uuid.Parse(id)
	if err != nil {
		return Event{}, ErrNotFound
	}
	return one(ctx, q.db, scanEvent, `SELECT `+eventColumns+` FROM events e WHERE id = $1`, parsed.String())
}

// EventsByID returns, without their Data, those of the events that exist.
func (q Queries) EventsByID(ctx context.Context, ids []string) ([]Event, error) {
	var parsed []uuid.UUID
	for _, id := range ids {
		if each, err := uuid.Parse(id); err == nil {
			parsed = append(parsed, each)
		}
	}
	return many(ctx, q.db, scanEvent, `SELECT `+eventHeads+` FROM events e WHERE id = ANY ($1)`, parsed)
}

// LastEventSeq returns the cursor from which only later events follow.
func (q Queries) LastEventSeq(ctx context.Context) (int64, error) {
	return one(ctx, q.db, pgx.RowTo[int64], `SELECT coalesce(max(seq), 0) FROM events`)
}

// EventsCausedBy returns the events that a job led to, its own among them, oldest first.
func (q Queries) EventsCausedBy(ctx context.Context, jid string) ([]Event, error) {
	return many(ctx, q.db, scanEvent, `SELECT `+eventColumns+` FROM events e WHERE cause_jid = $1 ORDER BY seq`, jid)
}

// EventsPostedBy returns, without their Data, the latest events of the hooks that a user posted.
func (q Queries) EventsPostedBy(ctx context.Context, poster string, limit int) ([]Event, error) {
	return many(ctx, q.db, scanEvent, `SELECT `+eventHeads+` FROM events e WHERE poster = $1 ORDER BY seq DESC LIMIT $2`,
		CleanText(poster), limit)
}
