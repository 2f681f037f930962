package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
)

// A hook is sent to have an effect, so one that nothing takes up has failed: most likely it went to the wrong path.

// NoRule is why such a hook has failed.
const NoRule = "no rule matches this tag"

// HookTaken is the outcome of a hook that brine itself had a use for, with no rule.
const HookTaken = "taken"

const (
	// untakenHook holds if nothing took up the event e, and no run that awaits such a tag has yet to look at it.
	untakenHook = `e.taken_by = '' AND NOT EXISTS (
		SELECT FROM runs WHERE awaited_tags <> '{}' AND NOT ended AND seen_seq < e.seq AND e.tag LIKE ANY (awaited_tags))`
	// uptakeOutcome is the outcome of the event e if it is a hook that no rule matched, and otherwise NULL.
	uptakeOutcome = `CASE WHEN ` + untakenHook + ` THEN 'failed' WHEN e.taken_by = '' THEN 'pending'
		WHEN e.taken_by <> '' THEN 'taken' END`
)

// TakeUp records that an event was of use without any rule. The taker completes the words "taken by".
func (t *Tx) TakeUp(eventID, taker string) {
	if at := slices.IndexFunc(t.events, func(e NewEvent) bool { return e.ID == eventID }); at >= 0 {
		t.events[at].TakenBy = taker
		return
	}
	// One taker is enough, so two runs that hear the same events never wait for each other.
	t.queue(`
		UPDATE events SET taken_by = $2
		WHERE seq = (SELECT seq FROM events WHERE id = $1 AND taken_by = '' FOR NO KEY UPDATE SKIP LOCKED)`,
		eventID, taker)
}

// takers gives the column taken_by of the transaction's events.
func (t *Tx) takers(reactions []newReaction) []*string {
	matched := map[string]bool{}
	for _, reaction := range reactions {
		matched[reaction.eventID] = true
	}
	return column(t.events, func(e NewEvent) *string {
		if e.Origin != OriginHook || matched[e.ID] {
			return nil
		}
		return &e.TakenBy
	})
}

// Uptake is what became of a hook that no rule matched.
type Uptake struct {
	// Outcome is HookTaken, ReactionPending or ReactionFailed.
	Outcome, TakenBy string
}

// Reason explains the outcome.
func (u Uptake) Reason() string {
	switch u.Outcome {
	case HookTaken:
		return "taken by " + u.TakenBy
	case ReactionPending:
		return "a run that waits for such a tag has yet to read it"
	}
	return NoRule
}

// Uptakes returns, by id, the Uptake of each of the events that is a hook that no rule matched.
func (q Queries) Uptakes(ctx context.Context, eventIDs ...string) (map[string]Uptake, error) {
	found := map[string]Uptake{}
	_, err := many(ctx, q.db, func(row pgx.CollectableRow) (id string, err error) {
		var uptake Uptake
		err = row.Scan(&id, &uptake.Outcome, &uptake.TakenBy)
		found[id] = uptake
		return id, err
	}, `SELECT id::text, `+uptakeOutcome+`, taken_by FROM events e
	    WHERE id = ANY ($1::text[]::uuid[]) AND taken_by IS NOT NULL`, eventIDs)
	return found, err
}
