package serialize

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// dumpINI writes as Python's configparser does, which also puts option names in lower case.
func dumpINI(v any, _ struct{}) (string, error) {
	sections, ok := v.(*value.Dict)
	if !ok {
		return "", errors.New("configparser can write only a mapping of sections")
	}
	var out strings.Builder
	for name, content := range sections.All() {
		options, ok := content.(*value.Dict)
		if !ok {
			return "", fmt.Errorf("the section '%s' must be a mapping, not a %s", value.Str(name), value.TypeName(content))
		}
		fmt.Fprintf(&out, "[%s]\n", value.Str(name))
		for key, item := range options.All() {
			fmt.Fprintf(&out, "%s = %s\n", strings.ToLower(value.Str(key)),
				strings.ReplaceAll(value.Str(item), "\n", "\n\t"))
		}
		out.WriteString("\n")
	}
	return out.String(), nil
}

func loadINI(name string, text value.Text) (any, error) {
	sections := value.NewDict()
	var section *value.Dict
	var key string
	var keyIndent int
	for i, line := range strings.Split(text.S, "\n") {
		trimmed, indent := strings.TrimSpace(line), len(line)-len(strings.TrimLeft(line, " \t"))
		switch at := strings.IndexAny(trimmed, "=:"); {
		case trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';':
		case key != "" && indent > keyIndent:
			section.Set(key, section.GetString(key)+"\n"+trimmed)
		case trimmed[0] == '[' && strings.HasSuffix(trimmed, "]") && !sections.Has(trimmed[1:len(trimmed)-1]):
			section, key = value.NewDict(), ""
			sections.Set(trimmed[1:len(trimmed)-1], section)
		case section != nil && at > 0:
			key, keyIndent = strings.ToLower(strings.TrimSpace(trimmed[:at])), indent
			section.Set(key, strings.TrimSpace(trimmed[at+1:]))
		default:
			return nil, fmt.Errorf("%s:%d: expected a new [section], or an option inside one", name, i+1)
		}
	}
	return withDefaultSection(sections), nil
}

func withDefaultSection(sections *value.Dict) *value.Dict {
	defaults := sections.GetDict("DEFAULT")
	sections.Delete("DEFAULT")
	for name := range sections.All() {
		merged := defaults.Clone()
		merged.Update(sections.GetDict(name))
		sections.Set(name, merged)
	}
	return sections
}
