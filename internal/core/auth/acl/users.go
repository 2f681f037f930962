package acl

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/pyre"
)

// Entry gives rules to those whom its key names: a user, a pattern of users, "group%" or "*".
type Entry struct {
	Key   string
	Rules List
}

// Table is the entries of one backend in external_auth.
type Table struct {
	Entries []Entry
	// Permissive gives the rules of "*" to everyone, and not only to users who have no entry of their own.
	Permissive bool
}

// For returns a user's rules, and whether any entry applies to them.
func (t Table) For(user string, groups []string) (rules List, listed bool) {
	named := slices.ContainsFunc(t.Entries, func(entry Entry) bool { return namesUser(entry.Key, user) })
	for _, entry := range t.Entries {
		group, isGroup := strings.CutSuffix(entry.Key, "%")
		if entry.Key == "*" && (t.Permissive || !named) || isGroup && slices.Contains(groups, group) ||
			namesUser(entry.Key, user) {
			rules, listed = append(rules, entry.Rules...), true
		}
	}
	return rules, listed
}

// namesUser takes a key for a pattern only if it has more than dots to show for it, so john.doe is not johnXdoe.
func namesUser(key, user string) bool {
	switch {
	case key == "*" || strings.HasSuffix(key, "%"):
		return false
	case key == user:
		return true
	case !strings.ContainsAny(key, "*?[|("):
		return false
	case !strings.Contains(key, ".*") && !strings.ContainsAny(key, "|(+"):
		// As a regular expression, ops-* would also name the user "ops".
		return glob.Match(key, user)
	}
	compiled, err := pyre.Compile(key, 0)
	return err == nil && pattern{regexp: compiled}.matches(user)
}
