// Package saltnames knows which names Salt has, so that one which brine lacks is never taken for a typo.
package saltnames

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/suggest"
)

// Kind is what a name stands for.
type Kind string

// The kinds whose names are "module.function", and then those whose names are a module's alone.
const (
	Function Kind = "function"
	Runner   Kind = "runner"
	State    Kind = "state"
	Wheel    Kind = "wheel"

	Pillar     Kind = "pillar"
	Renderer   Kind = "renderer"
	Serializer Kind = "serializer"
)

//go:embed names.txt
var table string

// Hint ends the message about a name that is not among those known. It says what the name is in Salt, or else is
// suggest.Hint.
func Hint(kind Kind, name string, known []string) string {
	switch kinds := kindsOf(name); {
	case slices.Contains(kinds, kind) && isServerOnly(kind, name):
		return "; Salt has it on minions too, but brine only on the server, as in an orchestration"
	case slices.Contains(kinds, kind):
		return fmt.Sprintf("; Salt has this %s, but it is not built into brine", kind.noun())
	case len(kinds) > 0 && strings.Contains(name, "."):
		return fmt.Sprintf("; Salt has a %s of that name, but no %s", kinds[0].noun(), kind.noun())
	}
	return suggest.Hint(name, known)
}

func isServerOnly(kind Kind, name string) bool {
	return kind == State && strings.HasPrefix(name, "salt.") ||
		slices.Contains([]string{"saltutil.cmd", "saltutil.runner", "saltutil.wheel"}, name)
}

func kindsOf(name string) (kinds []Kind) {
	module, function, hasFunction := strings.Cut(name, ".")
	for line := range strings.Lines(table) {
		kind, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		owner, functions, hasFunctions := strings.Cut(rest, " ")
		if owner == module && hasFunction == hasFunctions &&
			(!hasFunction || slices.Contains(strings.Fields(functions), function)) {
			kinds = append(kinds, Kind(kind))
		}
	}
	return kinds
}

func (k Kind) noun() string {
	switch k {
	case Wheel:
		return "wheel function"
	case Pillar:
		return "pillar source"
	}
	return string(k)
}
