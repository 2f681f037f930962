package serializer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/shell"
	"github.com/brine-sh/brine/internal/value"
)

// writeConfig writes as Python's configparser does: DEFAULT first, and keys in lower case.
func writeConfig(v any, _ noOptions) (string, error) {
	sections, err := asMapping(v, "data for configparser")
	if err != nil {
		return "", err
	}
	names := sections.Keys()
	if at := slices.IndexFunc(names, func(name any) bool { return value.Str(name) == "DEFAULT" }); at > 0 {
		names = slices.Concat(names[at:at+1], names[:at], names[at+1:])
	}
	var text strings.Builder
	for _, name := range names {
		options, err := asMapping(sections.Get(name), "section "+value.Repr(name))
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&text, "[%s]\n", value.Str(name))
		for key, item := range options.All() {
			fmt.Fprintf(&text, "%s = %s\n", strings.ToLower(value.Str(key)), strings.ReplaceAll(value.Str(item), "\n", "\n\t"))
		}
		text.WriteString("\n")
	}
	return text.String(), nil
}

func readConfig(text string, _ noOptions) (any, error) {
	sections := value.NewDict()
	var section *value.Dict
	var key string
	var keyIndent int
	for number, line := range strings.Split(text, "\n") {
		bare, indent := strings.TrimSpace(line), len(line)-len(strings.TrimLeft(line, " \t"))
		at := strings.IndexAny(bare, "=:")
		switch {
		case bare == "" || bare[0] == '#' || bare[0] == ';':
		case key != "" && indent > keyIndent:
			section.Set(key, section.GetString(key)+"\n"+bare)
		case bare[0] == '[' && strings.HasSuffix(bare, "]"):
			name := bare[1 : len(bare)-1]
			section, key = sections.GetDict(name).Clone(), ""
			sections.Set(name, section)
		case section == nil || at <= 0:
			return nil, fmt.Errorf("line %d is neither a section nor an option in one", number+1)
		default:
			key, keyIndent = strings.ToLower(strings.TrimSpace(bare[:at])), indent
			section.Set(key, strings.TrimSpace(bare[at+1:]))
		}
	}
	return sections, nil
}

type keyValueOptions struct {
	Separator  string `arg:"separator" default:"="`
	LineEnding string `arg:"line_ending" default:"\"\\n\""`
	Quoting    *bool  `arg:"quoting"`
}

func writeKeyValues(v any, o keyValueOptions) (string, error) {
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
		if o.Quoting != nil && *o.Quoting {
			parts[1] = shell.Quote(parts[1])
		}
		lines[i] = parts[0] + o.Separator + parts[1]
	}
	return strings.Join(lines, o.LineEnding), nil
}

func readKeyValues(text string, o keyValueOptions) (any, error) {
	data := value.NewDict()
	for number, line := range slices.Collect(strings.Lines(text)) {
		key, item, found := strings.Cut(strings.TrimRight(line, "\r\n"), o.Separator)
		if !found {
			return nil, fmt.Errorf("line %d has no '%s'", number+1, o.Separator)
		}
		quoted := len(item) > 1 && item[0] == item[len(item)-1] && (item[0] == '"' || item[0] == '\'')
		if quoted && o.Quoting != nil && !*o.Quoting {
			item = item[1 : len(item)-1]
		}
		data.Set(key, item)
	}
	return data, nil
}
