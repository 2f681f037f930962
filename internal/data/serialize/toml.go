package serialize

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/brine-sh/brine/internal/data/value"
)

// dumpTOML keeps the order of keys and the layout of Python's toml package, so that files Salt wrote do not change.
// No Go library does either.
func dumpTOML(v any, _ struct{}) (string, error) {
	root, ok := v.(*value.Dict)
	if !ok {
		return "", errors.New("toml can write only a mapping")
	}
	// JSON has the limits on depth and size that the writer below relies on.
	if _, err := value.ToJSON(root, value.JSONOptions{AllowNaN: true}); err != nil {
		return "", err
	}
	var out strings.Builder
	for queue := writeTable(&out, table{content: root}); len(queue) > 0; queue = queue[1:] {
		var body strings.Builder
		inner := writeTable(&body, queue[0])
		if body.Len() > 0 || len(inner) == 0 {
			if out.Len() > 0 && !strings.HasSuffix(out.String(), "\n\n") {
				out.WriteString("\n")
			}
			fmt.Fprintf(&out, "[%s]\n%s", strings.Join(queue[0].path, "."), body.String())
		}
		queue = append(queue, inner...)
	}
	return out.String(), nil
}

type table struct {
	path    []string
	content *value.Dict
}

// writeTable writes plain keys, then arrays of tables, and returns the tables that are still to be written.
func writeTable(out *strings.Builder, t table) (inner []table) {
	var arrays []table
	for key, item := range t.content.All() {
		path := append(slices.Clone(t.path), tomlKey(key))
		items, _ := value.AsSlice(item)
		switch dict, isDict := item.(*value.Dict); {
		case isDict:
			inner = append(inner, table{path, dict})
		case len(items) > 0 && !slices.ContainsFunc(items, func(v any) bool { return value.TypeName(v) != "dict" }):
			for _, member := range items {
				arrays = append(arrays, table{path, member.(*value.Dict)})
			}
		case item != nil:
			fmt.Fprintf(out, "%s = %s\n", tomlKey(key), tomlValue(item))
		}
	}
	for _, member := range arrays {
		fmt.Fprintf(out, "[[%s]]\n", strings.Join(member.path, "."))
		queue := writeTable(out, member)
		out.WriteString("\n")
		for ; len(queue) > 0; queue = queue[1:] {
			fmt.Fprintf(out, "[%s]\n", strings.Join(queue[0].path, "."))
			queue = append(queue, writeTable(out, queue[0])...)
		}
	}
	return inner
}

func tomlKey(key any) string {
	text := value.Str(key)
	if text != "" && strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789_-") == "" {
		return text
	}
	return tomlValue(text)
}

func tomlValue(v any) string {
	var parts []string
	switch v := v.(type) {
	case *value.List, value.Tuple:
		for _, item := range value.Listify(v) {
			parts = append(parts, " "+tomlValue(item)+",")
		}
		return "[" + strings.Join(parts, "") + "]"
	case *value.Dict:
		for key, item := range v.All() {
			parts = append(parts, tomlKey(key)+" = "+tomlValue(item))
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	case float64:
		return value.FormatFloat(v)
	case nil:
		return `"None"`
	}
	data, _ := value.ToJSON(v, value.JSONOptions{})
	return strings.ReplaceAll(string(data), "\x7f", `\u007f`)
}

func loadTOML(name string, text value.Text) (any, error) {
	loaded := map[string]any{}
	if err := toml.Unmarshal([]byte(text.S), &loaded); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return datesAsText(value.From(loaded)), nil
}

func datesAsText(v any) any {
	switch v := v.(type) {
	case *value.Dict:
		for key, item := range v.All() {
			v.Set(key, datesAsText(item))
		}
	case *value.List:
		for i, item := range v.Items {
			v.Items[i] = datesAsText(item)
		}
	case time.Time:
		return v.Format(time.RFC3339Nano)
	case toml.LocalDate, toml.LocalTime, toml.LocalDateTime:
		return value.Str(v)
	}
	return v
}
