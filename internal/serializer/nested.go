package serializer

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/brine-sh/brine/internal/value"
	"github.com/brine-sh/brine/internal/yaml"
)

type jsonOptions struct {
	Indent     any      `arg:"indent"`
	Separators []string `arg:"separators"`
	SortKeys   bool     `arg:"sort_keys"`
	ASCII      bool     `arg:"ensure_ascii"`
	AllowNaN   bool     `arg:"allow_nan" default:"true"`
}

const maxIndent = 100

func writeJSON(v any, o jsonOptions) (string, error) {
	options := value.JSONOptions{Multiline: o.Indent != nil, SortKeys: o.SortKeys, ASCII: o.ASCII, AllowNaN: o.AllowNaN}
	if width, isNumber := o.Indent.(int); isNumber {
		options.Indent = strings.Repeat(" ", min(max(width, 0), maxIndent))
	} else {
		options.Indent, _ = value.AsString(o.Indent)
	}
	if len(o.Separators) == 2 {
		options.ItemSeparator, options.KeySeparator = o.Separators[0], o.Separators[1]
	} else if len(o.Separators) > 0 {
		return "", errors.New("'separators' must have two items")
	}
	text, err := value.ToJSON(v, options)
	return string(text), err
}

func readJSON(text string, _ noOptions) (any, error) { return value.FromJSON([]byte(text)) }

type yamlOptions struct {
	Flow          *bool  `arg:"default_flow_style"`
	Style         string `arg:"default_style"`
	Indent        int    `arg:"indent"`
	Width         int    `arg:"width"`
	SortKeys      bool   `arg:"sort_keys" default:"true"`
	ExplicitStart bool   `arg:"explicit_start"`
	ExplicitEnd   bool   `arg:"explicit_end"`
	Unicode       bool   `arg:"allow_unicode"`
}

func writeYAML(v any, o yamlOptions) (string, error) {
	options := yaml.DumpOptions{
		Indent: o.Indent, Width: o.Width, KeepOrder: !o.SortKeys, ExplicitStart: o.ExplicitStart, ExplicitEnd: o.ExplicitEnd, ASCII: !o.Unicode,
	}
	if o.Flow != nil && *o.Flow {
		options.Style = yaml.Flow
	} else if o.Flow != nil {
		options.Style = yaml.Block
	}
	if o.Style != "" {
		options.Quote = o.Style[0]
	}
	text, err := yaml.Dump(v, options)
	return strings.TrimSuffix(strings.TrimSuffix(text, "\n...\n"), "\n"), err
}

func readYAML(text string, _ noOptions) (any, error) { return yaml.Load("YAML", value.Text{S: text}) }

func writeTOML(v any, _ noOptions) (string, error) {
	if _, err := asMapping(v, "data for TOML"); err != nil {
		return "", err
	}
	// This refuses data that holds itself, which toNative would follow for ever.
	if _, err := value.ToJSON(v, value.JSONOptions{}); err != nil {
		return "", err
	}
	text, err := toml.Marshal(toNative(v))
	return strings.TrimSuffix(string(text), "\n"), err
}

// toNative leaves out keys whose value is None, which TOML cannot express.
func toNative(v any) any {
	if items, ok := value.AsSlice(v); ok {
		converted := make([]any, len(items))
		for i, item := range items {
			converted[i] = toNative(item)
		}
		return converted
	}
	switch v := v.(type) {
	case *value.Dict:
		converted := map[string]any{}
		for key, item := range v.All() {
			if item != nil {
				converted[value.Str(key)] = toNative(item)
			}
		}
		return converted
	case value.Text:
		return v.S
	}
	return v
}

func readTOML(text string, _ noOptions) (any, error) {
	var data map[string]any
	if err := toml.Unmarshal([]byte(text), &data); err != nil {
		return nil, err
	}
	if err := refuseTimes(data); err != nil {
		return nil, err
	}
	return value.From(data), nil
}

// refuseTimes keeps a date from being written back as text.
func refuseTimes(v any) (err error) {
	switch v := v.(type) {
	case map[string]any:
		for _, item := range v {
			err = errors.Join(err, refuseTimes(item))
		}
	case []any:
		for _, item := range v {
			err = errors.Join(err, refuseTimes(item))
		}
	case fmt.Stringer:
		err = fmt.Errorf("brine cannot read TOML's dates and times, such as %s", v)
	}
	return err
}
