package yaml_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

// The seed is fixed unless the command line gives another, so that a failure can be repeated.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "1000")
	os.Exit(m.Run())
}

// fill puts event text in the place of each @.
func fill(template string, event value.Text) value.Text {
	var out value.Builder
	for i, part := range strings.Split(template, "@") {
		if i > 0 {
			out.AddText(event)
		}
		out.Add(part)
	}
	return out.Text()
}

func loadFilled(t require.TestingT, template string, event value.Text) any {
	loaded, err := yaml.Load("f", fill(template, event))
	require.NoError(t, err)
	return loaded
}

func awkwardText() *rapid.Generator[string] {
	pieces := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"\n", "\r\n", " ", "  ", "\t", ": ", "- ", "? ", " #", "'", `"`, `\`, `\/`, "{", "}", "[", "]", ",",
		"&a", "*a", "!!int", "|", ">", "<<", "---", "\x00", "\ufeff", "\u2028", "\U0010FFC0", "0", "7", ".",
		"no", "null", "true",
	}))
	return rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(t, "pieces"), "")
	})
}

func TestEventTextArrivesUnchanged(t *testing.T) {
	// Each pair is a document, and what it must equal with the text in the place of each @.
	positions := [][2]string{
		{"a: x@y\nb: 1", "{a: 'x@y', b: 1}"},
		{"a: '@'", "{a: '@'}"},
		{`a: "@\t@"`, `{a: "@\t@"}`},
		{"k@: 1\nb: 2", "{'k@': 1, b: 2}"},
		{"- [x@, {k@: v@}]\n- 1", "[['x@', {'k@': 'v@'}], 1]"},
		{"a: 1 # @\n# @\nb: 2", "{a: 1, b: 2}"},
		{"a: |-\n  @\nb: 2", "{a: '@', b: 2}"},
		{"a: |\n  one\n    @!\nb: 2", `{a: "one\n  @!\n", b: 2}`},
		{"a: >-\n  one\n  @\n  two", "{a: 'one @ two'}"},
		{"a: one\n  @ two", "{a: 'one @ two'}"},
		{"a: &n x@\nb: *n", "{a: 'x@', b: 'x@'}"},
	}
	rapid.Check(t, func(t *rapid.T) {
		text := awkwardText().Draw(t, "text")
		event := value.Marked(text, value.Raw)
		for _, position := range positions {
			pattern, err := load(position[1])
			require.NoError(t, err)
			want := value.Repr(substitute(pattern, text))
			require.Equal(t, want, value.Repr(loadFilled(t, position[0], event)), position[0])
		}
		whole := loadFilled(t, "- @", event).(*value.List).Items[0]
		if _, typed := whole.(bool); typed {
			require.Equal(t, text, strings.ToLower(value.Str(whole)))
		} else {
			require.Equal(t, text, value.Str(whole))
		}
		if _, isString := value.AsString(whole); isString {
			require.Equal(t, event, whole)
		}
	})
}

func substitute(pattern any, text string) any {
	switch pattern := pattern.(type) {
	case string:
		return strings.ReplaceAll(pattern, "@", text)
	case *value.List:
		list := value.NewList()
		for _, item := range pattern.Items {
			list.Append(substitute(item, text))
		}
		return list
	case *value.Dict:
		dict := value.NewDict()
		for key, item := range pattern.All() {
			dict.Set(substitute(key, text), substitute(item, text))
		}
		return dict
	}
	return pattern
}

func TestIndentedEventTextArrivesUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := awkwardText().Draw(t, "text")
		event, blank := value.Marked(text, value.Raw), rapid.Bool().Draw(t, "blank")
		block := loadFilled(t, "a: |-\n    @\nb: 1", yaml.Indent(event, "    ", false, blank))
		require.Equal(t, value.Repr(value.DictOf("a", text, "b", 1)), value.Repr(block))

		// A macro's output, with the author's structure around the text, indented twice.
		inner := yaml.Indent(fill("x: '@'\ny: |-\n  ", event), "  ", true, blank)
		var both value.Builder
		both.AddText(inner)
		both.AddText(yaml.Indent(yaml.Indent(event, "  ", false, blank), "  ", false, blank))
		nested := loadFilled(t, "a:\n@", both.Text())
		require.Equal(t, value.Repr(value.DictOf("a", value.DictOf("x", text, "y", text))), value.Repr(nested))
	})
}

func TestOnlySpellingsThatSurviveAreTyped(t *testing.T) {
	for text, want := range map[string]any{
		"true": true, "false": false, "True": true, "False": false, "7": 7, "-3": -3, "1.5": 1.5,
	} {
		assert.Equal(t, want, loadFilled(t, "@", value.Marked(text, value.Raw)))
		assert.Equal(t, value.Marked(text, value.Raw), loadFilled(t, "'@'", value.Marked(text, value.Raw)))
	}
	for _, text := range []string{
		"007", "1.10", "no", "TRUE", "12:45", "null", "", "~", "1_000", "0x1F", "-0", "1e-05", "<<",
	} {
		assert.Equal(t, value.Marked(text, value.Raw), loadFilled(t, "@", value.Marked(text, value.Raw)))
	}
}

func TestEncodedValues(t *testing.T) {
	data := value.MarkAll(value.DictOf("k", value.NewList("007", 1)))
	encoded := value.EncodedText("k:\n- '007'\n- 1", data)
	for _, template := range []string{"a: @", "a:\n  @\n", "{a: @}"} {
		assert.Equal(t, data, loadFilled(t, template, yaml.Indent(encoded, "  ", false, false)).(*value.Dict).Get("a"))
	}
	block := loadFilled(t, "a: |\n  @\n", yaml.Indent(encoded, "  ", false, false)).(*value.Dict)
	assert.Equal(t, encoded.S+"\n", block.GetString("a"))
	assert.True(t, value.HasMarks(block))
}

func TestEventTextCannotBeSyntax(t *testing.T) {
	for _, template := range []string{"a: &x 1\nb: *@", "a: !@ 1", "a: |@\n  b", `a: "\@"`, "a: 1\n@\nb: 2", "a: &@ 1"} {
		_, err := yaml.Load("f", fill(template, value.Marked("x", value.Raw)))
		assert.Error(t, err, template)
	}
}

func TestABlockEndsInOneLineBreak(t *testing.T) {
	for _, text := range []string{"key", "key\n"} {
		assert.Equal(t, "key\n", value.Str(loadFilled(t, "|\n  @\n", value.Marked(text, value.Raw))))
	}
}

func TestDumpedValuesLoadBack(t *testing.T) {
	var values *rapid.Generator[any]
	values = rapid.Deferred(func() *rapid.Generator[any] {
		return rapid.OneOf(
			awkwardText().AsAny(), awkwardText().AsAny(), rapid.Int().AsAny(), rapid.Float64().AsAny(),
			rapid.Bool().AsAny(), rapid.Map(rapid.SliceOfN(values, 0, 3), func(items []any) any {
				return value.NewList(items...)
			}),
			rapid.Map(rapid.MapOfN(awkwardText(), values, 0, 3), func(items map[string]any) any {
				return value.From(items)
			}),
		)
	})
	rapid.Check(t, func(t *rapid.T) {
		original := values.Draw(t, "value")
		dumped, err := yaml.Dump(original, yaml.DumpOptions{
			Style: rapid.SampledFrom([]yaml.Style{yaml.Auto, yaml.Block, yaml.Flow}).Draw(t, "style"),
			Width: rapid.IntRange(-1, 80).Draw(t, "width"),
		})
		require.NoError(t, err)
		loaded, err := load(dumped)
		require.NoError(t, err, dumped)
		require.Equal(t, value.Repr(original), value.Repr(loaded), dumped)
	})
}
