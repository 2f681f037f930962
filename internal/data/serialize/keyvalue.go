package serialize

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

type keyValueOptions struct {
	Separator  string `arg:"separator" default:"="`
	LineEnding string `arg:"line_ending" default:"\"\\n\""`
	Quoting    bool   `arg:"quoting"`
}

func dumpKeyValues(v any, o keyValueOptions) (string, error) {
	pairs := value.Listify(v)
	if dict, ok := v.(*value.Dict); ok {
		pairs = nil
		for key, item := range dict.All() {
			pairs = append(pairs, value.Tuple{key, item})
		}
	}
	lines := make([]string, len(pairs))
	for i, pair := range pairs {
		parts := value.Strings(pair)
		if len(parts) != 2 {
			return "", errors.New("data for keyvalue must be a mapping, or a list of pairs")
		}
		if o.Quoting {
			parts[1] = ShellQuote(parts[1])
		}
		lines[i] = parts[0] + o.Separator + parts[1]
	}
	return strings.Join(lines, o.LineEnding), nil
}

func loadKeyValues(name string, text value.Text) (any, error) {
	data := value.NewDict()
	for i, line := range slices.Collect(strings.Lines(text.S)) {
		key, item, found := strings.Cut(strings.TrimRight(line, "\r\n"), "=")
		if !found {
			return nil, fmt.Errorf("%s:%d: expected key=value", name, i+1)
		}
		data.Set(key, item)
	}
	return data, nil
}
