package yaml_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

// recorded reads cases whose "want" came from Salt 3006.0, on PyYAML 6.0 with libyaml.
func recorded(t testing.TB, file string) []*value.Dict {
	content, err := os.ReadFile("testdata/" + file)
	require.NoError(t, err)
	var cases []*value.Dict
	for line := range strings.Lines(string(content)) {
		parsed, err := value.FromJSON([]byte(line))
		require.NoError(t, err)
		cases = append(cases, parsed.(*value.Dict))
	}
	return cases
}

func load(text string) (any, error) {
	return yaml.Load("f.sls", value.Text{S: text})
}

func TestLoadsAsSaltDoes(t *testing.T) {
	for _, c := range recorded(t, "load.jsonl") {
		text := c.GetString("yaml")
		loaded, err := load(text)
		if c.Get("want") == nil {
			assert.Error(t, err, "%q", text)
		} else if assert.NoError(t, err, "%q", text) {
			assert.Equal(t, c.Get("want"), value.Repr(loaded), "%q", text)
		}
	}
}

func TestDumpsAsSaltDoes(t *testing.T) {
	for _, c := range recorded(t, "dump.jsonl") {
		given := c.GetDict("options")
		options := yaml.DumpOptions{
			Style:         map[any]yaml.Style{true: yaml.Flow, false: yaml.Block}[given.Get("default_flow_style")],
			ExplicitStart: given.Has("explicit_start"), ExplicitEnd: given.Has("explicit_end"),
			ASCII: given.Has("allow_unicode"), KeepOrder: given.Has("sort_keys"),
		}
		options.Indent, _ = given.Get("indent").(int)
		options.Width, _ = given.Get("width").(int)
		if style := given.GetString("default_style"); style != "" {
			options.Quote = style[0]
		}
		dumped, err := yaml.Dump(c.Get("value"), options)
		require.NoError(t, err)
		assert.Equal(t, c.Get("want"), dumped)
	}
}

func TestDumpsSharedPartsAndBytes(t *testing.T) {
	shared := value.NewList(1)
	dumped, err := yaml.Dump(value.DictOf("a", shared, "b", value.DictOf("c", shared), "d", []byte("hi")),
		yaml.DumpOptions{})
	require.NoError(t, err)
	assert.Equal(t, "a: &id001 [1]\nb:\n  c: *id001\nd: !!binary |\n  aGk=\n", dumped)
}

func TestOnlyAFilesDictsAreSparedSorting(t *testing.T) {
	ofFile, _, err := yaml.LoadWithLines("f", value.Text{S: "{z: 1, a: 2}"})
	require.NoError(t, err)
	dumped, err := yaml.Dump(value.DictOf("y", ofFile, "b", 1), yaml.DumpOptions{SpareOrdered: true})
	require.NoError(t, err)
	assert.Equal(t, "b: 1\ny: {z: 1, a: 2}\n", dumped)
}

func TestErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"a:\n  b: 1\n  c: 2\n d: 3\ne: 4\n":   "f.sls:4: did not find expected key",
		"a: 1\nb: 2\na: 3\n":                  "f.sls:3: found conflicting ID 'a'",
		"a: 1\nb: c: d\ne: 1\n":               "f.sls:2: mapping values are not allowed",
		"a: 'open\nb: 2\nc: 3\n":              "f.sls:1: a quote is never closed",
		"a: 1\nb:\n\t- c\n":                   "f.sls:3: found character that cannot start any token; indent with spaces",
		"a: 1\nb: *c\nd: 1\n":                 "f.sls:2: unknown anchor",
		"a: 1\n---\nb: 2\n":                   "f.sls:2: found a second document",
		"a: 1\r\nb: {{ c }}\r\n":              "f.sls:2: a dict cannot be a key",
		"a: 1\nb: &b [*b]":                    "f.sls:2: the alias 'b' is inside its own anchor",
		"a: 1\nb: \xff\nc: 1\n":               "f.sls:2: invalid leading UTF-8",
		"a:\n  - b\n  - c\n  d: 1\n  - e\n":   "f.sls:4: did not find expected '-'",
		"a: 1\nb: 2\nstray\nc: 1\nd: 1\ne: 1": "f.sls:3: could not find expected ':'",
	} {
		_, err := load(text)
		assert.ErrorContains(t, err, want, "%q", text)
	}
}

func TestLimits(t *testing.T) {
	nested := func(depth int, core string) string {
		return strings.Repeat("[", depth) + core + strings.Repeat("]", depth)
	}
	_, err := load(nested(200, ""))
	require.NoError(t, err)
	for _, text := range []string{
		nested(201, ""), nested(50_000, ""), "- &a " + nested(150, "") + "\n- " + nested(50, "*a"),
	} {
		_, err = load(text)
		require.ErrorContains(t, err, "deeper than the limit of 200")
	}
	for _, seed := range []string{"x", strings.Repeat("x", 1<<20)} {
		var bomb strings.Builder
		bomb.WriteString("a0: &a0 " + seed + "\n")
		for level := 1; level <= 9; level++ {
			fmt.Fprintf(&bomb, "a%d: &a%[1]d [%s]\n", level, strings.Repeat(fmt.Sprintf("*a%d,", level-1), 9))
		}
		_, err = load(bomb.String())
		require.ErrorContains(t, err, "aliases expand past the limit")
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "a: |\n  one\n  two\nb: [1, x]\n"
	want, err := load(clean)
	require.NoError(t, err)
	for _, text := range []string{
		"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.TrimSpace(clean), strings.Replace(clean,
			"b:", "\ufeffb:", 1),
	} {
		got, err := load(text)
		require.NoError(t, err)
		assert.Equal(t, value.Repr(want), value.Repr(got), "%q", text)
	}
}

func TestLines(t *testing.T) {
	loaded, lines, err := yaml.LoadWithLines("f", fill("a: @\nb:\n  - x\n\n  - y\n", value.Marked("1\n2\n3", value.Raw)))
	require.NoError(t, err)
	top := loaded.(*value.Dict)
	assert.Equal(t, []int{1, 4, 7}, []int{
		lines.Key(top, "a"), lines.Key(top, "b"), lines.Item(top.Get("b").(*value.List), 1),
	})
}

func FuzzLoad(f *testing.F) {
	for _, c := range recorded(f, "load.jsonl") {
		f.Add(c.GetString("yaml"), uint8(0), uint8(0))
	}
	f.Add("a: |\n  event\n  text\nb: 1", uint8(7), uint8(12))
	f.Fuzz(func(t *testing.T, text string, start, length uint8) {
		input := value.Text{S: text}
		if end := int(start) + int(length); length > 0 && end <= len(text) {
			input.Spans = []value.Span{{Start: int(start), End: end}}
		}
		loaded, _, err := yaml.LoadWithLines("f", input)
		if err != nil {
			require.NotContains(t, err.Error(), "the YAML parser failed")
			return
		}
		dumped, err := yaml.Dump(loaded, yaml.DumpOptions{KeepOrder: true})
		require.NoError(t, err)
		again, err := load(dumped)
		if !input.IsMarked() {
			require.NoError(t, err, dumped)
			require.Equal(t, value.Repr(loaded), value.Repr(again), dumped)
		}
	})
}
