package file

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

// inlineArgs give a file's content without a source.
type inlineArgs struct {
	Contents   any      `arg:"contents" help:"The file's text, or a list of its lines."`
	Pillar     []string `arg:"contents_pillar" help:"The pillar key that holds the text, or several."`
	Grains     []string `arg:"contents_grains" help:"The grain that holds the text, or several."`
	Newline    bool     `arg:"contents_newline" default:"true" help:"False leaves out the final newline."`
	Delimiter  string   `arg:"contents_delimiter" default:":" help:"What separates the levels of a pillar or grain key."`
	AllowEmpty bool     `arg:"allow_empty" default:"true" help:"False fails the state if the contents are empty."`
}

// lookUp returns the contents as they were given, or None.
func (a inlineArgs) lookUp(step *state.Step) (data any, err error) {
	switch {
	case a.Contents != nil && (a.Pillar != nil || a.Grains != nil), a.Pillar != nil && a.Grains != nil:
		return nil, errors.New("only one of 'contents', 'contents_pillar' and 'contents_grains' is permitted")
	case a.Pillar != nil:
		data, err = a.fromPillar(step)
	case a.Grains != nil:
		data, err = a.gather("grain", step.Grains(), a.Grains)
	default:
		data = a.Contents
	}
	if items, isList := value.AsSlice(data); isList && len(items) == 0 {
		return nil, errors.New("the contents are an empty list; for an empty file give an empty string")
	}
	if data != nil && !a.AllowEmpty && !value.Truth(data) {
		return nil, errors.New("the contents would be empty; set allow_empty to True to permit that")
	}
	return data, err
}

func (a inlineArgs) fromPillar(step *state.Step) (any, error) {
	pillar, err := step.Pillar()
	if err != nil {
		return nil, err
	}
	return a.gather("pillar", pillar, a.Pillar)
}

func (a inlineArgs) gather(kind string, from *value.Dict, keys []string) (any, error) {
	var joined value.Builder
	for i, key := range keys {
		found, ok := value.Traverse(from, key, a.Delimiter)
		if !ok {
			return nil, fmt.Errorf("%s %s does not exist", kind, key)
		}
		if len(keys) == 1 {
			return found, nil
		}
		if i > 0 {
			joined.Add("\n")
		}
		joined.AddText(value.StrText(found))
	}
	return joined.Text().Value(), nil
}

// asLines ends every line of the contents with one newline. Bytes that are not UTF-8 stay as they are.
func (a inlineArgs) asLines(data any) (text value.Text, isText bool) {
	if raw, ok := data.([]byte); ok {
		data = string(raw)
		if !utf8.Valid(raw) {
			return value.Text{S: string(raw)}, false
		}
	}
	var lines value.Builder
	for _, item := range value.Listify(data) {
		addLines(&lines, value.StrText(item))
	}
	text = lines.Text()
	if !a.Newline {
		text = text.Slice(0, len(strings.TrimRight(text.S, "\n")))
	}
	return text, true
}

func addLines(lines *value.Builder, text value.Text) {
	start := 0
	for {
		at := strings.IndexByte(text.S[start:], '\r')
		if at < 0 {
			break
		}
		lines.AddText(text.Slice(start, start+at))
		start += at + 1
		if !strings.HasPrefix(text.S[start:], "\n") {
			lines.Add("\n")
		}
	}
	lines.AddText(text.Slice(start, len(text.S)))
	if start < len(text.S) && !strings.HasSuffix(text.S, "\n") {
		lines.Add("\n")
	}
}
