// Package serialize writes and reads the formats of Salt's serializers, with their options.
package serialize

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/saltnames"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

type format struct {
	dump func(v any, options *value.Dict) (string, error)
	load func(name string, text value.Text) (any, error)
}

func lookup(name string) (format, error) {
	formats := map[string]format{
		"configparser": {withOptions(dumpINI), loadINI},
		"json":         {withOptions(dumpJSON), loadJSON},
		"keyvalue":     {withOptions(dumpKeyValues), loadKeyValues},
		"toml":         {withOptions(dumpTOML), loadTOML},
		"yaml":         {withOptions(dumpYAML), yaml.Load},
	}
	found, ok := formats[strings.ToLower(name)]
	if !ok {
		known := slices.Sorted(maps.Keys(formats))
		return found, fmt.Errorf("brine has no serializer '%s', only %s%s", name, strings.Join(known, ", "),
			saltnames.Hint(saltnames.Serializer, name, known))
	}
	return found, nil
}

// Has tells whether there is a format of that name.
func Has(name string) bool {
	_, err := lookup(name)
	return err == nil
}

func withOptions[O any](dump func(v any, options O) (string, error)) func(any, *value.Dict) (string, error) {
	return func(v any, given *value.Dict) (string, error) {
		options, _, err := decl.Bind[O](nil, given)
		if err != nil {
			return "", fmt.Errorf("in the serializer's options: %w", err)
		}
		return dump(v, options)
	}
}

// Dump writes v in a format. Marks are dropped.
func Dump(formatName string, v any, options *value.Dict) (string, error) {
	found, err := lookup(formatName)
	if err != nil {
		return "", err
	}
	return found.dump(v, options)
}

// Load reads text in a format; name is for errors. What is read from marked text is marked too.
func Load(formatName, name string, text value.Text, options *value.Dict) (any, error) {
	found, err := lookup(formatName)
	if err != nil {
		return nil, err
	}
	if _, _, err := decl.Bind[struct{}](nil, options); err != nil {
		return nil, fmt.Errorf("in the deserializer's options: %w", err)
	}
	// The author asks for the text's structure, so that is not held back as it is in an SLS file.
	loaded, err := found.load(name, value.Text{S: text.S})
	return value.MarkLike(text, loaded), err
}

type jsonOptions struct {
	Indent     any      `arg:"indent"`
	Separators []string `arg:"separators"`
	SortKeys   bool     `arg:"sort_keys"`
	ASCII      bool     `arg:"ensure_ascii"`
}

// No one indents further, and the output's size grows with it.
const widestIndent = 100

func dumpJSON(v any, o jsonOptions) (string, error) {
	options := value.JSONOptions{Multiline: o.Indent != nil, SortKeys: o.SortKeys, ASCII: o.ASCII, AllowNaN: true}
	if width, ok := o.Indent.(int); ok {
		options.Indent = strings.Repeat(" ", min(max(width, 0), widestIndent))
	} else {
		options.Indent, _ = value.AsString(o.Indent)
	}
	if len(o.Separators) == 2 {
		options.ItemSeparator, options.KeySeparator = o.Separators[0], o.Separators[1]
	} else if o.Separators != nil {
		return "", fmt.Errorf("'separators' must have two items, not %d", len(o.Separators))
	}
	data, err := value.ToJSON(v, options)
	return string(data), err
}

func loadJSON(name string, text value.Text) (any, error) {
	loaded, err := value.FromJSON([]byte(text.S))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return loaded, nil
}

type yamlOptions struct {
	Flow          *bool  `arg:"default_flow_style"`
	Style         string `arg:"default_style"`
	Indent        int    `arg:"indent"`
	Width         int    `arg:"width"`
	SortKeys      bool   `arg:"sort_keys" default:"true"`
	Unicode       bool   `arg:"allow_unicode"`
	ExplicitStart bool   `arg:"explicit_start"`
	ExplicitEnd   bool   `arg:"explicit_end"`
}

func dumpYAML(v any, o yamlOptions) (string, error) {
	options := yaml.DumpOptions{
		Indent: o.Indent, Width: o.Width, KeepOrder: !o.SortKeys, ASCII: !o.Unicode,
		ExplicitStart: o.ExplicitStart, ExplicitEnd: o.ExplicitEnd,
	}
	if o.Flow != nil {
		options.Style = yaml.Block
		if *o.Flow {
			options.Style = yaml.Flow
		}
	}
	if o.Style != "" {
		options.Quote = o.Style[0]
	}
	text, err := yaml.Dump(v, options)
	if trimmed, ok := strings.CutSuffix(text, "\n...\n"); ok {
		return trimmed, err
	}
	return strings.TrimSuffix(text, "\n"), err
}
