package jinja

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
)

// These came with Salt 3007 and 3008, so the recorded cases lack them.

func TestEntriesAndHeaders(t *testing.T) {
	const loop = "  {% for n in [1] %}\nx\n  {% endfor %}\n."
	const header = `#jinja2: {"trim_blocks": true, "lstrip_blocks": true}`
	for source, want := range map[string]string{
		"{{ {'a': 1} | to_entries }}":                                                  "[{'key': 'a', 'value': 1}]",
		"{{ ['x', 'y'] | to_entries | from_entries }}":                                 "{0: 'x', 1: 'y'}",
		"{{ [{'Name': 'a', 'Value': 1}, {'key': 'b'}, {'value': 3}] | from_entries }}": "{'a': 1, 'b': None}",

		header + "\n" + loop:                    "x\n.",
		header + "\r\n\n" + loop:                "\nx\n.",
		"#!jinja|yaml\n" + header + "\n" + loop: "#!jinja|yaml\nx\n.",
		"\n" + header:                           "\n" + header,
		"#jinja2: trim_blocks: True\n.":         "#jinja2: trim_blocks: True\n.",
		header + "\n{% include 'other' %}":      "first\nsecond",
		`#jinja2: {"variable_start_string": "{{{", "variable_end_string": "}}}"}` + "\n{{ a }}{{{ 1 }}}": "{{ a }}1",
	} {
		options := Options{Loader: func(string) (string, error) { return "first\nsecond", nil }}
		require.NoError(t, options.ReadHeader(value.Text{S: source}))
		output, err := Render(t.Context(), "t", source, value.NewDict(), options)
		require.NoError(t, err, source)
		assert.Equal(t, want, output.Text.S, source)
	}

	var options Options
	require.NoError(t, options.ReadHeader(value.StrText(value.Marked(header, value.Raw))))
	assert.False(t, options.TrimBlocks, "an event's text sets nothing")
	require.NoError(t, options.ReadHeader(value.Text{S: header}))
	assert.ErrorContains(t, Parse("t", header+"\n\n{% if %}", options), "t:3:")
}
