package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// The kinds of notice.
const (
	// NoticeBegun, NoticeEnded and NoticeFailed are about a part of a chain.
	NoticeBegun  = "begun"
	NoticeEnded  = "ended"
	NoticeFailed = "failed"
	// NoticeApproval is about the event of a step that has begun to wait.
	NoticeApproval = "approval"
)

// Notice says that something has happened which may be worth a message.
type Notice struct {
	ID   int64
	Kind string
	// About is an event's id, or a jid.
	About string
	Age   time.Duration
}

// NewNotice is a notice to store.
type NewNotice struct {
	Kind, About string
	// Chain's first event decides its lane, or Name does if there is no such event.
	Chain, Name string
}

// Notice stores, with the transaction, those of the notices whose kind Options asks for.
func (t *Tx) Notice(notices ...NewNotice) {
	notices = slices.DeleteFunc(notices, func(n NewNotice) bool { return !t.store.notices[n.Kind] })
	if len(notices) == 0 {
		return
	}
	t.queue(`
		INSERT INTO notices (kind, about, lane)
		SELECT kind, about, kind || coalesce(
			(SELECT regexp_replace(replace(tag, coalesce(agent, ''), ''), '[0-9][0-9a-f-]*', '', 'g')
			 FROM events WHERE id = nullif(n.chain, '')::uuid), name)
		FROM unnest($1::text[], $2::text[], $3::text[], $4::text[]) n (kind, about, chain, name)`,
		column(notices, func(n NewNotice) string { return n.Kind }),
		column(notices, func(n NewNotice) string { return n.About }),
		column(notices, func(n NewNotice) string { return n.Chain }),
		column(notices, func(n NewNotice) string { return CleanText(n.Name) }))
}

// noticeReactions passes over a reaction for which a later event stands in, since that event's chain has the outcome.
func (t *Tx) noticeReactions(settled []PendingReaction) {
	if len(t.store.notices) == 0 {
		return
	}
	var notices []NewNotice
	for _, reaction := range settled {
		kind := NoticeEnded
		switch {
		case reaction.ReplacedBy != "":
			continue
		case reaction.Failed():
			kind = NoticeFailed
		case len(reaction.JIDs) > 0:
			kind = NoticeBegun
		}
		notices = append(notices, NewNotice{kind, reaction.EventID, reaction.Event.Chain, reaction.SLS})
	}
	t.Notice(notices...)
}

// DueNotices returns, in their order, the oldest of each lane that have not been put off.
func (q Queries) DueNotices(ctx context.Context, limit int) ([]Notice, error) {
	return many(ctx, q.db, pgx.RowToStructByPos[Notice], `
		SELECT id, kind, about, now() - created_at
		FROM (SELECT * FROM notices WHERE due_at <= now()
		      ORDER BY row_number() OVER (PARTITION BY lane ORDER BY id), id LIMIT $1) fair
		ORDER BY id`, limit)
}

// PutOffNotices hides notices for a time.
func (q Queries) PutOffNotices(ctx context.Context, ids []int64, by time.Duration) error {
	_, err := exec(ctx, q.db, `UPDATE notices SET due_at = now() + $2::interval WHERE id = ANY ($1)`, ids, by)
	return err
}

// SettleNotices removes notices, or fails with ErrAlreadySettled if another server has. It also locks all troubles
// until the commit, and returns the database's time.
func (t *Tx) SettleNotices(ctx context.Context, ids []int64) (now time.Time, err error) {
	t.queue(`SELECT pg_advisory_xact_lock(hashtextextended('brine troubles', 0))`)
	removed, err := one(ctx, t.db, func(row pgx.CollectableRow) (count int, err error) {
		err = row.Scan(&count, &now)
		return count, err
	}, `WITH gone AS (DELETE FROM notices WHERE id = ANY ($1) RETURNING 1)
		SELECT count(*), clock_timestamp() FROM gone`, ids)
	if err == nil && removed != len(ids) {
		err = ErrAlreadySettled
	}
	return now, err
}

// TroubleKey names what one destination has been told about one subject.
type TroubleKey struct{ Destination, Subject string }

// Trouble returns the stored state, or ErrNotFound.
func (q Queries) Trouble(ctx context.Context, key TroubleKey) (string, error) {
	return one(ctx, q.db, pgx.RowTo[string],
		`SELECT state FROM troubles WHERE destination = $1 AND subject = $2`, key.Destination, key.Subject)
}

// IsTroubled tells whether any destination has a trouble with a subject.
func (q Queries) IsTroubled(ctx context.Context, destinations []string, subject string) (bool, error) {
	return one(ctx, q.db, pgx.RowTo[bool],
		`SELECT EXISTS (SELECT FROM troubles WHERE destination = ANY ($1) AND subject = $2)`, destinations, subject)
}

// DueTroubles lists the troubles of these destinations whose time has come.
func (q Queries) DueTroubles(ctx context.Context, destinations []string, limit int) ([]TroubleKey, error) {
	return many(ctx, q.db, pgx.RowToStructByPos[TroubleKey], `
		SELECT destination, subject FROM troubles WHERE due_at <= now() AND destination = ANY ($1)
		ORDER BY due_at LIMIT $2`,
		destinations, limit)
}

// SaveTrouble stores a state, which is next due at a time, or never.
func (t *Tx) SaveTrouble(key TroubleKey, state string, due *time.Time) {
	t.queue(`
		INSERT INTO troubles (destination, subject, state, due_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (destination, subject) DO UPDATE SET state = $3, due_at = $4, changed_at = now()`,
		key.Destination, key.Subject, state, due)
}

// ForgetTrouble removes a state.
func (t *Tx) ForgetTrouble(key TroubleKey) {
	t.queue(`DELETE FROM troubles WHERE destination = $1 AND subject = $2`, key.Destination, key.Subject)
}

// Absence is an accepted agent that was once connected, and is not.
type Absence struct {
	Agent string
	// Lasted leaves out the time in which no server was up.
	Lasted time.Duration
}

// Absences lists them by id. Between an outage and the heartbeat that discounts it, none has lasted.
func (q Queries) Absences(ctx context.Context) ([]Absence, error) {
	return many(ctx, q.db, pgx.RowToStructByPos[Absence], `
		SELECT agent, CASE WHEN `+outageDiscounted+` THEN now() - since - silent_for ELSE '0' END
		FROM presence p JOIN agents a ON a.id = p.agent WHERE NOT online AND key_state = 'accepted' ORDER BY agent`)
}
