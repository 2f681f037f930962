package state

import (
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/statetag"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/sls"
)

// A state's name or ID may be a URL with a login, as git.latest's often is. The engine works with the real ones, so
// that requisites match as written, and hides the login only in what it reports.

func namesLogin(chunk *sls.Chunk) bool {
	name, _ := value.AsString(chunk.Name())
	return shell.Redact(name) != name || shell.Redact(chunk.ID) != chunk.ID
}

// withoutLogins copies a value, and hides the logins in all its texts and keys.
func withoutLogins(v any) any {
	if text, ok := value.AsText(v); ok {
		if hidden := shell.Redact(text.S); hidden != text.S {
			return text.Derive(hidden).Value()
		}
	} else if items, ok := value.AsSlice(v); ok {
		hidden := value.NewList()
		for _, item := range items {
			hidden.Append(withoutLogins(item))
		}
		return hidden
	} else if dict, ok := v.(*value.Dict); ok {
		hidden := value.NewDict()
		for key, item := range dict.All() {
			hidden.Set(withoutLogins(key), withoutLogins(item))
		}
		return hidden
	}
	return v
}

// AddResult puts a result among a run's, under its tag without logins. Tags that differ only in those are numbered,
// so that no result takes another's place.
func AddResult(results *value.Dict, tag string, result *value.Dict) {
	// Part by part, or a URL in the ID and an address in the name would read as one login.
	hidden := strings.Join(shell.RedactEach(strings.Split(tag, statetag.Separator)), statetag.Separator)
	key := hidden
	for n := 2; hidden != tag && results.Has(key); n++ {
		key = strings.ReplaceAll(hidden, shell.Redacted, fmt.Sprintf("<redacted-%d>", n))
	}
	results.Set(key, result)
}
