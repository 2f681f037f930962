package yaml

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/internal/data/value"
)

func TestWordsAreReadAsSaltReadsThem(t *testing.T) {
	for word, want := range map[string]string{
		"2": "2", "1.5": "1.5", "True": "True", "no": "False", "None": "None", "~": "None", "'2'": "'2'",
		"[a, 1]": "['a', 1]", "{a: [1]}": "{'a': [1]}", `{"a": "#"}`: "{'a': '#'}", "a: b": "'a: b'", "- a": "'- a'",
		"": "''", " ": "' '", "---": "'---'", "|": "'|'", "1_000": "'1_000'", "a # b": "'a # b'", "#": "'#'",
		"5 # apples": "'5 # apples'", "*": "'*'", "[a": "'[a'", "a\tb": `'a\tb'`, "2024-01-02": "'2024-01-02'",
		"20261225113106123456": "'20261225113106123456'",
	} {
		assert.Equal(t, want, value.Repr(ParseArgValue(word)), word)
	}
}

func TestKeywordsAreSplitOff(t *testing.T) {
	args, kwargs := ParseArgs([]any{"a=1", "b.c-d=x=y", "pkg==1", "1a=2", "a b=1", "x=1\n2", "v=1.10", "e=", 3,
		value.DictOf("__kwarg__", true, "k", "2"), value.DictOf("k", 1)}, "v")
	assert.Equal(t, `['pkg==1', '1a=2', 'a b=1', 'x=1\n2', 3, {'k': 1}]`, value.Repr(value.NewList(args...)))
	assert.Equal(t, "{'a': 1, 'b.c-d': 'x=y', 'v': '1.10', 'e': '', 'k': '2'}", value.Repr(kwargs))
}

func TestEventTextIsNeverParsed(t *testing.T) {
	var authors value.Builder
	authors.Add("name=")
	authors.AddText(value.Marked("[1]", value.Raw))
	events := []any{
		value.MarkAll("runas=root"), value.MarkAll("[1]"), value.MarkAll(value.DictOf("__kwarg__", true, "runas", "root")),
	}

	args, kwargs := ParseArgs(append([]any{authors.Text()}, events...))
	assert.Equal(t, events, args)
	assert.Equal(t, []any{"name"}, kwargs.Keys())
	assert.Equal(t, value.MarkAll("[1]"), kwargs.Get("name"))
}
