package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/brine-sh/brine/internal/data/value"
)

// The statuses of a reaction.
const (
	ReactionPending    = "pending"
	ReactionDispatched = "dispatched"
	ReactionEmpty      = "empty"
	ReactionFailed     = "failed"
	ReactionSuppressed = "suppressed"
)

// What can suppress a reaction.
const (
	ByDepth     = "max_depth"
	ByChainSize = "chain_size"
	ByAge       = "max_age"
	ByOwnRun    = "own_run"
	ByDebounce  = "debounce"
	ByRateLimit = "rate_limit"
)

// ErrAlreadySettled means that another worker settled a reaction first.
var ErrAlreadySettled = errors.New("the reaction has already been settled")

// Reaction is what one file did about one event.
type Reaction struct {
	Seq     int64
	EventID string
	SLS     string
	Options *value.Dict
	Status  string
	Error   string
	JIDs    []string
	// Gate is "" unless the rule has a debounce or a rate limit. DueAt is set once that has made the reaction wait.
	Gate  string
	DueAt *time.Time
	// SuppressedBy is one of the By constants, and ReplacedBy the event whose reaction took this one's place.
	SuppressedBy, ReplacedBy string
}

// Failed is true if the file did not get all that it asked for, unless a later event stands in for it.
func (r Reaction) Failed() bool {
	return r.Error != "" && r.ReplacedBy == "" && r.SuppressedBy != ByOwnRun
}

// reactionFailed is Failed in SQL. The index reactions_failed has the same words.
const reactionFailed = `(error <> '' AND replaced_by IS NULL AND suppressed_by <> 'own_run')`

// ReactionOutcome is how a reaction is shown and counted. Its status says only whether it made jobs, so one whose
// target matched nobody is stored as empty or dispatched. One that was suppressed goes on saying so.
func ReactionOutcome(status string, failed bool) string {
	if failed && status != ReactionSuppressed {
		return ReactionFailed
	}
	return status
}

// PendingReaction is a reaction that waits, with its event.
type PendingReaction struct {
	Reaction
	Event Event
	// Age is the event's, by the database's clock.
	Age time.Duration
	// ChainCount is how often the file has reacted in the event's chain.
	ChainCount int
}

type newReaction struct {
	eventID, causeJID, gate string
	PendingTag
	Rule
}

func (t *Tx) matchRules() (reactions []newReaction) {
	for _, event := range t.events {
		under := PendingTag{Tag: event.Tag, Sender: CleanText(event.Sender)}
		if event.Agent != "" {
			under.Sender = AgentSender(event.Agent)
		}
		for _, rule := range t.store.Rules().Match(event.Tag) {
			reactions = append(reactions, newReaction{
				eventID: event.ID, causeJID: event.CauseJID, gate: rule.gate(event), PendingTag: under, Rule: rule,
			})
		}
	}
	t.announce(reactions)
	return reactions
}

func (t *Tx) storeReactions(reactions []newReaction) {
	if len(reactions) == 0 {
		return
	}
	t.queue(`
		INSERT INTO reactions (event_id, tag, sls, options, gate, sender, cause_jid)
		SELECT event_id::uuid, tag, sls, options, nullif(gate, ''), sender, nullif(cause_jid, '')
		FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[])
		     WITH ORDINALITY r (event_id, tag, sls, options, gate, sender, cause_jid, place)
		ORDER BY place
		ON CONFLICT DO NOTHING`,
		column(reactions, func(r newReaction) string { return r.eventID }),
		column(reactions, func(r newReaction) string { return r.Tag }),
		column(reactions, func(r newReaction) string { return r.SLS }),
		column(reactions, func(r newReaction) string { return r.Options }),
		column(reactions, func(r newReaction) string { return r.gate }),
		column(reactions, func(r newReaction) string { return r.Sender }),
		column(reactions, func(r newReaction) string { return CleanText(r.causeJID) }))
}

const reactionColumns = `r.seq, r.event_id, r.sls, r.options, r.status, r.error, r.jids,
	coalesce(r.gate, ''), r.due_at, r.suppressed_by, coalesce(r.replaced_by::text, '')`

func (r *Reaction) fields() []any {
	return []any{&r.Seq, &r.EventID, &r.SLS, decoded(&r.Options), &r.Status, &r.Error, &r.JIDs,
		&r.Gate, &r.DueAt, &r.SuppressedBy, &r.ReplacedBy}
}

func scanReaction(row pgx.CollectableRow) (reaction Reaction, err error) {
	err = row.Scan(reaction.fields()...)
	return reaction, err
}

// Reactions returns the reactions of events, each event's in the configured order.
func (q Queries) Reactions(ctx context.Context, eventIDs ...string) ([]Reaction, error) {
	return many(ctx, q.db, scanReaction,
		`SELECT `+reactionColumns+` FROM reactions r WHERE event_id = ANY ($1::text[]::uuid[]) ORDER BY seq`, eventIDs)
}

// isReady picks the pending reactions, but for those that a gate keeps waiting.
const isReady = `status = 'pending' AND (due_at IS NULL OR due_at <= now())`

const largestInlineEvent = 32 << 10

// PendingReactions returns the oldest reactions that are ready under a tag. A large event comes without its data, so
// that many cannot fill the memory.
func (s *Store) PendingReactions(ctx context.Context, tag string, limit int) (found []PendingReaction, err error) {
	scan := func(row pgx.CollectableRow) (pending PendingReaction, err error) {
		fields := append(pending.fields(), pending.Event.fields()...)
		err = row.Scan(append(fields, &pending.Age, &pending.ChainCount)...)
		return pending, err
	}
	err = s.readByKeys(ctx, func(batch *pgx.Batch) {
		batch.Queue(`
		SELECT `+reactionColumns+`, `+eventColumnsWith(`CASE WHEN `+eventSize+` <= $3 THEN e.data END`)+
			`, now() - e.happened_at,
		       coalesce((SELECT count FROM chain_counts c WHERE c.chain = e.chain AND c.sls = r.sls), 0)
		FROM (SELECT * FROM reactions WHERE `+isReady+` AND tag = $1 ORDER BY seq LIMIT $2) r,
		     LATERAL (SELECT * FROM events WHERE id = r.event_id LIMIT 1) e
		ORDER BY r.seq`, tag, limit, largestInlineEvent).Query(collect(&found, scan))
	})
	return found, err
}

// SettleReactions records outcomes. It is the fence that makes each reaction happen once: if any is no longer
// pending it returns ErrAlreadySettled, and the transaction must not commit.
func (t *Tx) SettleReactions(ctx context.Context, settled []PendingReaction) error {
	done, err := exec(ctx, t.db, `
		UPDATE reactions SET settled_at = now(), (status, error, jids, suppressed_by, replaced_by) = (
			SELECT ($2::text[])[i], ($3::text[])[i], ($4::text[])[i]::text[], ($5::text[])[i], nullif(($6::text[])[i], '')::uuid
			FROM array_position($1::bigint[], seq) i)
		WHERE seq = ANY ($1) AND settled_at IS NULL`,
		column(settled, func(r PendingReaction) int64 { return r.Seq }),
		column(settled, func(r PendingReaction) string { return r.Status }),
		column(settled, func(r PendingReaction) string { return CleanText(t.store.KnownSecrets().Text(r.Error)) }),
		column(settled, func(r PendingReaction) string { return arrayLiteral(r.JIDs) }),
		column(settled, func(r PendingReaction) string { return r.SuppressedBy }),
		column(settled, func(r PendingReaction) string { return r.ReplacedBy }))
	if err != nil {
		return err
	}
	if int(done.RowsAffected()) != len(settled) {
		return ErrAlreadySettled
	}
	t.countInChains(settled)
	t.noticeReactions(settled)
	t.Wake(TopicEvents)
	return nil
}

// countInChains leaves out a chain's first event, so that the many chains of one link cost no row.
func (t *Tx) countInChains(settled []PendingReaction) {
	var chains, files []string
	for _, reaction := range settled {
		if reaction.Event.Depth > 0 && reaction.Status == ReactionDispatched {
			chains, files = append(chains, reaction.Event.Chain), append(files, reaction.SLS)
		}
	}
	if len(chains) > 0 {
		t.queue(`
			INSERT INTO chain_counts
			SELECT chain::uuid, sls, count(*) FROM unnest($1::text[], $2::text[]) c (chain, sls) GROUP BY 1, 2 ORDER BY 1, 2
			ON CONFLICT (chain, sls) DO UPDATE SET count = chain_counts.count + excluded.count`, chains, files)
	}
}

// ReactionCount is how often a file's reactions have had one outcome.
type ReactionCount struct {
	SLS, Status, SuppressedBy string
	Count                     int
}

// CountReactions counts the reactions that are pending, or were settled within a time.
func (q Queries) CountReactions(ctx context.Context, within time.Duration) ([]ReactionCount, error) {
	return many(ctx, q.db, pgx.RowToStructByPos[ReactionCount], `
		SELECT sls, CASE WHEN status <> 'suppressed' AND `+reactionFailed+` THEN 'failed' ELSE status END,
		       suppressed_by, count(*) FROM reactions
		WHERE settled_at IS NULL OR settled_at > now() - $1::interval GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`, within)
}
