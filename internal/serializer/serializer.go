// Package serializer writes and reads data in the formats of Salt's serializers, with their options.
package serializer

import (
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/decl"
	"github.com/brine-sh/brine/internal/value"
)

// Serialize writes v in the named format. Like Salt's, the JSON and YAML have no final newline.
func Serialize(format string, v any, options *value.Dict) (string, error) {
	switch format {
	case "json":
		return with(options, v, writeJSON)
	case "yaml":
		return with(options, v, writeYAML)
	case "toml":
		return with(options, v, writeTOML)
	case "configparser":
		return with(options, v, writeConfig)
	case "keyvalue":
		return with(options, v, writeKeyValues)
	}
	return "", unknown(format)
}

// Deserialize reads text in the named format.
func Deserialize(format, text string, options *value.Dict) (any, error) {
	text = strings.TrimPrefix(text, "\uFEFF")
	switch format {
	case "json":
		return with(options, text, readJSON)
	case "yaml":
		return with(options, text, readYAML)
	case "toml":
		return with(options, text, readTOML)
	case "configparser":
		return with(options, text, readConfig)
	case "keyvalue":
		return with(options, text, readKeyValues)
	}
	return nil, unknown(format)
}

func unknown(format string) error {
	return fmt.Errorf("brine has no serializer '%s'; it has json, yaml, toml, configparser and keyvalue", format)
}

type noOptions struct{}

func with[O, In, Out any](given *value.Dict, input In, convert func(In, O) (Out, error)) (output Out, err error) {
	options, _, err := decl.Bind[O](nil, given)
	if err != nil {
		return output, fmt.Errorf("in the serializer's options: %w", err)
	}
	return convert(input, options)
}

func asMapping(v any, what string) (*value.Dict, error) {
	dict, ok := v.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("%s must be a mapping, not a value of type %s", what, value.TypeName(v))
	}
	return dict, nil
}
