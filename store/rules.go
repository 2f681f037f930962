package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/jackc/pgx/v5"
)

// TopicRules is signalled when a reactor rule has been added or deleted.
const TopicRules = "rules"

// Rule makes one file react to the events whose tags match a pattern.
type Rule struct {
	Pattern, SLS string
	// Options are the rule's settings, in the form of value.Encode.
	Options string
	// Gated says that the rule has a debounce or a rate limit. Events share one if they agree in all of Key's paths
	// into their data or, with no Key, in their tag.
	Gated bool
	Key   []string
}

// Rules are in the order in which their files react.
type Rules []Rule

// Match returns the rules that an event with this tag meets, and only the first for each file.
func (r Rules) Match(tag string) (matched Rules) {
	for _, rule := range r {
		if glob.Match(rule.Pattern, tag) &&
			!slices.ContainsFunc(matched, func(earlier Rule) bool { return earlier.SLS == rule.SLS }) {
			matched = append(matched, rule)
		}
	}
	return matched
}

// KeyOf returns an event's values for the paths of a rule's key, or else the first path that it lacks.
func KeyOf(data *value.Dict, paths []string) (key value.Tuple, missing string) {
	for _, path := range paths {
		found, ok := value.Traverse(data, path, ":")
		if !ok {
			return nil, path
		}
		key = append(key, found)
	}
	return key, ""
}

// gate names the reactions that an event's is debounced or limited with. It is "" for a rule that is not gated.
func (r Rule) gate(event NewEvent) string {
	if !r.Gated {
		return ""
	}
	key := value.Tuple{event.Tag}
	if len(r.Key) > 0 {
		key, _ = KeyOf(event.Data, r.Key)
	}
	// A sender chooses the key, so it may be of any size.
	digest := sha256.Sum256([]byte(value.Repr(value.Tuple{r.Pattern, r.SLS, key})))
	return hex.EncodeToString(digest[:])
}

// Rules returns the rules in force.
func (s *Store) Rules() Rules { return *s.rules.Load() }

// UseRules puts other rules in force, for the events that are stored from now on.
func (s *Store) UseRules(rules Rules) { s.rules.Store(&rules) }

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
	done, err := exec(ctx, t.db, `INSERT INTO reactor_rules (pattern, body) VALUES ($1, $2) ON CONFLICT DO NOTHING`,
		rule.Pattern, body)
	t.Wake(TopicRules)
	return done.RowsAffected() > 0, err
}

// DeleteRule removes the rule that has this very pattern.
func (t *Tx) DeleteRule(ctx context.Context, pattern string) (deleted bool, err error) {
	done, err := exec(ctx, t.db, `DELETE FROM reactor_rules WHERE pattern = $1`, CleanText(pattern))
	t.Wake(TopicRules)
	return done.RowsAffected() > 0, err
}
