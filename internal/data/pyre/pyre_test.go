package pyre

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/brine-sh/brine/internal/data/value"
)

func TestAgreesWithResultsRecordedFromPython(t *testing.T) {
	data, err := os.ReadFile("testdata/python.json")
	require.NoError(t, err)
	var cases []struct {
		Pattern, Template, Text, Sub string
		Split                        []any
		Match, Full, Fails           bool
	}
	require.NoError(t, json.Unmarshal(data, &cases))
	for _, c := range cases {
		t.Run(c.Pattern, func(t *testing.T) {
			var replaced string
			re, err := Compile(c.Pattern, 0)
			if err == nil {
				replaced, _, err = re.Sub(c.Template, c.Text, 0)
			}
			if c.Fails {
				require.Error(t, err)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, c.Sub, replaced)
			pieces, _ := re.Split(c.Text, 0)
			assert.Equal(t, c.Split, pieces)
			match, _ := re.Match(c.Text)
			assert.Equal(t, c.Match, match != nil)
			match, _ = re.FullMatch(c.Text)
			assert.Equal(t, c.Full, match != nil)
		})
	}
}

func TestEscapedBytesMatchThemselves(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := string(rapid.SliceOf(rapid.Byte()).Draw(t, "text"))
		re, err := Compile(Escape(text), Verbose)
		require.NoError(t, err)
		match, err := re.FullMatch(text)
		require.NoError(t, err)
		require.NotNil(t, match)
		assert.Equal(t, text, match.Group(0))
	})
}

func TestRunawayMatchEndsWithoutQuotingTheText(t *testing.T) {
	re, err := compile(`(a+)+$`, 0, 10*time.Millisecond)
	require.NoError(t, err)
	_, err = re.Search(strings.Repeat("a", 60) + "secret")
	require.ErrorIs(t, err, ErrTimeout)
	assert.NotContains(t, err.Error(), "secret")
}

func TestMarkedTextIsNoTemplate(t *testing.T) {
	re, err := Compile(`(b)`, 0)
	require.NoError(t, err)
	got, _, err := re.SubText(value.Marked(`\1`, value.Raw), value.Text{S: "abc"}, 0)
	require.NoError(t, err)
	assert.Equal(t, value.Text{S: `a\1c`, Spans: []value.Span{{Start: 1, End: 3}}}, got)
}

func TestParseFlags(t *testing.T) {
	flags, err := ParseFlags(value.NewList("ignorecase", 8, "S"))
	require.NoError(t, err)
	assert.Equal(t, IgnoreCase|Multiline|DotAll, flags)
	_, err = ParseFlags("MULTI")
	require.ErrorContains(t, err, "'MULTI'")
}
