package textedit

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// KeyValues is file.keyvalue's edit.
type KeyValues struct {
	Key             any         `arg:"key" help:"The key to set."`
	Value           any         `arg:"value" help:"Its value."`
	Pairs           *value.Dict `arg:"key_values" help:"Several keys and their values, instead of key and value."`
	Separator       string      `arg:"separator" default:"=" help:"What stands between a key and its value, spaces included."`
	Append          bool        `arg:"append_if_not_found" help:"Add a missing key at the end."`
	Prepend         bool        `arg:"prepend_if_not_found" help:"Add a missing key at the start."`
	Count           int         `arg:"count" default:"1" help:"How many lines may have the key; further ones are removed. -1 sets them all."`
	Uncomment       string      `arg:"uncomment" help:"Comment characters to strip from a line that has the key."`
	KeyIgnoreCase   bool        `arg:"key_ignore_case" help:"Match keys whatever their case."`
	ValueIgnoreCase bool        `arg:"value_ignore_case" help:"Accept a value that differs only in case."`
	Prune           bool        `arg:"prune" help:"Remove every line that has none of the keys."`
}

// setting is one key, and how many more lines may have it.
type setting struct {
	key, value string
	left       int
}

func (k KeyValues) settings() ([]setting, error) {
	if k.Key != nil && k.Value != nil {
		if k.Pairs != nil {
			return nil, errors.New("key_values cannot be combined with key and value")
		}
		k.Pairs = value.DictOf(k.Key, k.Value)
	}
	if k.Pairs.Len() == 0 || k.Separator == "" {
		return nil, errors.New("give key and value, or key_values, and a separator that is not empty")
	}
	var settings []setting
	for key, item := range k.Pairs.All() {
		settings = append(settings, setting{value.Str(key), value.Str(item), k.Count})
	}
	return settings, nil
}

// Apply returns the edited text.
func (k KeyValues) Apply(text string) (string, error) {
	settings, err := k.settings()
	if err != nil {
		return "", err
	}
	lines := splitLines(text)
	for i, line := range lines {
		lines[i] = k.editLine(line, settings)
	}
	text = strings.Join(lines, "")
	for _, setting := range settings {
		line := setting.key + k.Separator + setting.value + "\n"
		if missing := setting.left > 0; missing && k.Append {
			text = terminated(text, "\n") + line
		} else if missing && k.Prepend {
			text = line + text
		}
	}
	return text, nil
}

func (k KeyValues) editLine(line string, settings []setting) string {
	bare := strings.TrimLeft(line, cmp.Or(k.Uncomment, " \t"))
	key, present, found := strings.Cut(bare, k.Separator)
	at := slices.IndexFunc(settings, func(s setting) bool { return same(s.key, key, k.KeyIgnoreCase) })
	if isOther := !found || at < 0; isOther && k.Prune {
		return ""
	} else if isOther {
		return line
	}
	wanted, commented := &settings[at], bare != line
	switch {
	case commented && wanted.left <= 0:
		return line
	case wanted.left == 0:
		return ""
	case wanted.left > 0:
		wanted.left--
	}
	if !commented && same(strings.TrimSpace(present), strings.TrimSpace(wanted.value), k.ValueIgnoreCase) {
		return line
	}
	return key + k.Separator + wanted.value + cmp.Or(lineEnd(line), "\n")
}

func same(a, b string, ignoreCase bool) bool { return a == b || ignoreCase && strings.EqualFold(a, b) }
