package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// TopicRules is signalled when a reactor rule has been added or deleted.
const TopicRules = "rules"

// AddedRule is a reactor rule that is kept in the database.
type AddedRule struct {
	Pattern string
	Body    any
}

// AddedRules returns the rules, oldest first.
func (q Queries) AddedRules(ctx context.Context) ([]AddedRule, error) {
	scan := func(row pgx.CollectableRow) (rule AddedRule, err error) {
		err = row.Scan(&rule.Pattern, decoded(&rule.Body))
		return rule, err
	}
	return many(ctx, q.db, scan, `SELECT pattern, body FROM reactor_rules ORDER BY seq`)
}

// AddRule stores a rule, unless its pattern has one.
func (t *Tx) AddRule(ctx context.Context, rule AddedRule) (added bool, err error) {
	var values encoder
	body := values.encode(rule.Body)
	if values.err != nil {
		return false, values.err
	}
	done, err := t.db.Exec(ctx, `INSERT INTO reactor_rules (pattern, body) VALUES ($1, $2) ON CONFLICT DO NOTHING`, rule.Pattern, body)
	t.Wake(TopicRules)
	return done.RowsAffected() > 0, err
}

// DeleteRule removes the rule that has this very pattern.
func (t *Tx) DeleteRule(ctx context.Context, pattern string) (deleted bool, err error) {
	done, err := t.db.Exec(ctx, `DELETE FROM reactor_rules WHERE pattern = $1`, CleanText(pattern))
	t.Wake(TopicRules)
	return done.RowsAffected() > 0, err
}
