package output

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

func options(t *testing.T, settings *value.Dict) Options {
	states, err := decl.Pick[StateOptions](settings)
	require.NoError(t, err)
	o := Options{StateOptions: states, Color: settings.Get("color") == true}
	if indent, ok := settings.Get("output_indent").(int); ok {
		o.Indent = &indent
	}
	return o
}

// The file holds what Salt 3006.0's own outputters printed for each case.
func TestOutputIsSalts(t *testing.T) {
	text, err := os.ReadFile("testdata/salt-3006.json")
	require.NoError(t, err)
	parsed, err := value.FromJSON(text)
	require.NoError(t, err)
	recorded := parsed.(*value.Dict)
	require.NotEmpty(t, value.Listify(recorded.Get("cases")))
	for _, item := range value.Listify(recorded.Get("cases")) {
		c := item.(*value.Dict)
		t.Run(c.GetString("outputter")+" "+c.GetString("data")+" "+value.Repr(c.Get("settings")), func(t *testing.T) {
			got, err := Format(c.GetString("outputter"), recorded.GetDict("data").Get(c.Get("data")),
				options(t, c.GetDict("settings")))
			require.NoError(t, err)
			assert.Equal(t, c.GetString("want"), got)
		})
	}
}

func TestNoOutputterPassesControlCharactersOn(t *testing.T) {
	const hostile = "a\x1b[2J\rb\x08\u009b\x07"
	state := value.DictOf("result", false, "comment", hostile, "changes", value.DictOf(hostile, hostile),
		"warnings", []string{hostile}, "start_time", hostile, "duration", hostile, "data", hostile)
	for _, data := range []any{
		hostile,
		value.DictOf(hostile, hostile),
		value.DictOf(hostile, []string{hostile}),
		value.DictOf("minions", value.DictOf(hostile, hostile)),
		value.DictOf(hostile, value.DictOf(hostile+"_|-"+hostile+"_|-n"+hostile+"_|-"+hostile, state)),
	} {
		for _, name := range Names() {
			got, err := Format(name, data, options(t, nil))
			require.NoError(t, err)
			assert.NotRegexp(t, `[\x00-\x08\x0b-\x1f\x7f-\x{9f}]`, got, name)
		}
	}
}

func TestHighstateShowsWhatIsNoStateRun(t *testing.T) {
	got, err := Format("highstate", value.DictOf("web1", value.DictOf("error", "it broke")), options(t, nil))
	require.NoError(t, err)
	assert.Equal(t, "web1:\n    ----------\n    error:\n        it broke", got)
}
