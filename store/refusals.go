package store

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// RefusalsKept is how many of a hook's refused deliveries are kept.
const RefusalsKept = 20

// UnlistedHooks stands for all the paths that the setting webhooks does not list. A listed hook's name starts with /.
const UnlistedHooks = "others"

// Refusal is a delivery that made no event. Path and Reason may hold the sender's text.
type Refusal struct {
	At           time.Time
	Path, Sender string
	Status       int
	Reason       string
}

// Refusals is what one hook has refused.
type Refusals struct {
	Hook  string
	Count int
	// Latest is newest first.
	Latest []Refusal
}

// AddRefusals counts refused deliveries, and keeps the latest.
func (t *Tx) AddRefusals(all []Refusals) {
	for _, more := range slices.SortedFunc(slices.Values(all), func(a, b Refusals) int {
		return strings.Compare(a.Hook, b.Hook)
	}) {
		t.queue(`
			INSERT INTO hook_refusal_counts VALUES ($1, $2)
			ON CONFLICT (hook) DO UPDATE SET count = hook_refusal_counts.count + $2`, more.Hook, more.Count)
		for _, each := range more.Latest {
			t.queue(`INSERT INTO hook_refusals (hook, at, path, sender, status, reason) VALUES ($1, $2, $3, $4, $5, $6)`,
				more.Hook, each.At, CleanText(each.Path), each.Sender, each.Status, CleanText(each.Reason))
		}
		t.queue(`
			DELETE FROM hook_refusals WHERE id IN (SELECT id FROM hook_refusals WHERE hook = $1 ORDER BY at DESC OFFSET $2)`,
			more.Hook, RefusalsKept)
	}
}

// HookRefusals returns what each hook has refused, by its name.
func (q Queries) HookRefusals(ctx context.Context) (map[string]Refusals, error) {
	type row struct {
		Hook  string
		Count int
		Refusal
	}
	rows, err := many(ctx, q.db, pgx.RowToStructByPos[row], `
		SELECT hook, count, at, path, sender, status, reason
		FROM hook_refusal_counts JOIN hook_refusals USING (hook) ORDER BY at DESC`)
	byHook := map[string]Refusals{}
	for _, each := range rows {
		byHook[each.Hook] = Refusals{
			Hook: each.Hook, Count: each.Count, Latest: append(byHook[each.Hook].Latest, each.Refusal),
		}
	}
	return byHook, err
}
