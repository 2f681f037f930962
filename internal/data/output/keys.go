package output

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// keys shows salt-key's groups, each a list of ids or a mapping from ids to keys or fingerprints.
func (o Options) keys(groups *value.Dict) (text string, ok bool) {
	styles := map[any]struct {
		title         string
		heading, body color
	}{
		"local":            {"Local", lightMagenta, magenta},
		"minions":          {"Accepted", lightGreen, green},
		"minions_denied":   {"Denied", lightMagenta, magenta},
		"minions_pre":      {"Unaccepted", lightRed, red},
		"minions_rejected": {"Rejected", lightBlue, blue},
	}
	var lines []string
	for _, group := range sortedKeys(groups) {
		style, known := styles[value.Str(group)]
		if !known {
			return "", false
		}
		lines = append(lines, o.paint(style.heading, style.title+" Keys:"))
		for _, entry := range keyEntries(groups.Get(group)) {
			lines = append(lines, o.paint(style.body, Harmless(entry)))
		}
	}
	return strings.Join(lines, "\n"), true
}

func keyEntries(group any) []string {
	details, ok := group.(*value.Dict)
	if !ok {
		return slices.Sorted(slices.Values(value.Strings(group)))
	}
	var entries []string
	for _, id := range sortedKeys(details) {
		entries = append(entries, value.Str(id)+":  "+value.Str(details.Get(id)))
	}
	return entries
}
