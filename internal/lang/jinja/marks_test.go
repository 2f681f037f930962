package jinja

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

func renderEvent(t testing.TB, source string, data any) (value.Text, error) {
	vars := value.DictOf("e", value.MarkAll(data), "local", value.MarkAll(data))
	output, err := Render(t.Context(), "reactor.sls", source, vars, Options{Loader: fromTree, Filters: offMachine()})
	return output.Text, err
}

// drawn shows each span in brackets, after a letter for any mark but Raw.
func drawn(t value.Text) string {
	var out strings.Builder
	at := 0
	for _, span := range t.Spans {
		out.WriteString(t.S[at:span.Start] + []string{"", "Q", "S", "E"}[span.Mark] + "«" + t.S[span.Start:span.End] + "»")
		at = span.End
	}
	return out.String() + t.S[at:]
}

func TestSpansFollowEventText(t *testing.T) {
	for source, want := range map[string]string{
		`{{ 'x-' ~ e ~ 1 }}`:                        "x-«a b»1",
		`{{ 'x' + e * 2 }}`:                         "x«a b»«a b»",
		`{{ ('xy' ~ e)[1:3] }}{{ e[-1] }}`:          "y«a»«b»",
		`{{ '<%4s|%s>' % (e, 1) }}`:                 "< «a b»|1>",
		`{{ '{}:{v:.1}'.format(e, v=e) }}`:          "«a b»:«a»",
		`{{ (e ~ '%s') % 'x' }}`:                    "«a b»x",
		`{{ ['x', e] | join(', ') | upper }}`:       "X, «A B»",
		`{{ (' x' ~ e ~ ' ') | trim | title }}`:     "X«a B»",
		`{{ ('x y ' ~ e).split() | join('/') }}`:    "x/y/«a»/«b»",
		`{{ 'x.y' | replace('.', e) }}`:             "x«a b»y",
		`{{ e | replace(' ', '\n') }}`:              "«a»«\n»«b»",
		`{{ e[:0] }}|{{ e.strip('ab ') }}`:          "«»|«»",
		`{{ e | quote }} {{ 'x y' | quote }}`:       "Q«'a b'» 'x y'",
		`{{ (e | quote)[1:] }}`:                     "«a b'»",
		`{{ e | quote | upper }}`:                   "«'A B'»",
		`{{ ('x' ~ e) | safe | upper }}`:            "XS«A B»",
		`{{ e | base64_encode }}`:                   "«YSBi»",
		`{{ e.encode().decode() }}`:                 "«a b»",
		`{{ [e, 1] }} {{ [1] }}`:                    "E«['a b', 1]» [1]",
		`{{ [{e: 1}.keys()] }}`:                     "E«[dict_keys(['a b'])]»",
		`{{ namespace(x=e) }}`:                      "E«<Namespace {'x': 'a b'}>»",
		`{{ e | regex_search('(b)') | first }}`:     "«b»",
		`{{ {'a b': 'own'}[e] }}{{ e | length }}`:   "own3",
		`{{ e == 'a b' and e is string }}`:          "True",
		`{{ [e, 'a b'] | unique | length }}`:        "1",
		`{{ [{'k': e}] | json_query('[0].k') }}`:    "«a b»",
		`{% set s %}x{{ e }}{% endset %}{{ s }}`:    "x«a b»",
		`{% filter upper %}x{{ e }}{% endfilter %}`: "X«A B»",
		`{% for c in e[:2] %}{{ c }}.{% endfor %}`:  "«a».« ».",
		`{% include 'lib/context.jinja' %}`:         "[«a b»]",

		`{% macro m(v) %}<{{ v }}>{% endmacro %}{{ m(e) ~ m(1) }}`: "<«a b»><1>",
	} {
		text, err := renderEvent(t, source, "a b")
		require.NoError(t, err, source)
		assert.Equal(t, want, drawn(text), source)
	}
}

func TestSerialisedEventTextArrivesAsItsValue(t *testing.T) {
	const awkward = "007: [x]\n  - 'it' \"é\" #"
	data := value.DictOf("text", awkward, "list", []any{awkward, 1})
	for expression, want := range map[string]any{
		"e.text": awkward, "e.text | yaml_encode": awkward, "e.text | yaml_dquote": awkward,
		"e.text | yaml_squote": awkward, "e": data, "e | json": data, "e | tojson": data, "e | yaml": data,
		"e | yaml(false) | indent(2)": data, "e | json | load_json": data, "e | yaml | load_yaml": data,
		"e.values() | list": value.NewList(data.Values()...),
	} {
		text, err := renderEvent(t, "key:\n  {{ "+expression+" }}\n", data)
		require.NoError(t, err, expression)
		loaded, err := yaml.Load("reactor.sls", text)
		require.NoError(t, err, expression)
		assert.True(t, value.Equal(value.DictOf("key", want), loaded), "%s gave %s", expression, value.Repr(loaded))
		assert.True(t, value.HasMarks(loaded), expression)
	}
}

func TestIndentedEventTextKeepsItsLinesInABlockScalar(t *testing.T) {
	text, err := renderEvent(t, "key: |\n  {{ e | indent(2) }}\nnext: 1\n", "one\n\n  two: 2\nthree")
	require.NoError(t, err)
	loaded, err := yaml.Load("reactor.sls", text)
	require.NoError(t, err)
	assert.Equal(t, `{'key': 'one\n\n  two: 2\nthree\n', 'next': 1}`, value.Repr(loaded))
}

func TestLoadingEventText(t *testing.T) {
	for _, c := range []struct{ source, event, want string }{
		{`{{ (e | load_json).a[0] }}`, `{"a": ["x"]}`, "«x»"},
		{`{{ (e | load_yaml).a[0] }}`, "a: [x]", "«x»"},
		{"{% load_yaml as d %}\n{{ e }}\n{% endload %}{{ d.a }}", "a: x", "«x»"},
		{"{% load_yaml as d %}a: {{ e }}\nb: own{% endload %}{{ d.a }}{{ d.b }}", "[x]", "«[x]»own"},
		{`{% load_json as d %}{"a": "{{ e }}"}{% endload %}{{ d.a }}{{ d | length }}`, `", "b": "`, `«", "b": "»1`},
	} {
		text, err := renderEvent(t, c.source, c.event)
		require.NoError(t, err, c.source)
		assert.Equal(t, c.want, drawn(text), c.source)
	}
}

// The event's text is made of letters that nothing else here can produce.
func TestNoFunctionDropsAMark(t *testing.T) {
	const letters = "ЖжЯя"
	operand := rapid.SampledFrom([]string{
		"e", "e", "e", "('x ' ~ e ~ ',y')", "[e, 'x']", "(e, 'x')", "{e: 1}", "{'k': e}", "{'k': e}.values()",
		"[{'k': e}]", "[[e, e]]",
		"((e,) | unique)", "(e | quote)", "([e] | json)", "e.encode()", "'%s'", "'{}'", "'{k}'", "'k'", "'x y'",
		"'(.+)'", "'\\\\1'", "' '", "''", "'upper'", "[]", "{}", "1", "3", "true", "none",
	})
	uses := everyFunction()
	rapid.Check(t, func(rt *rapid.T) {
		event := rapid.StringOfN(rapid.RuneFrom([]rune(letters+letters+" ,\n%{}")), 1, 6, -1).Draw(rt, "event")
		for _, use := range uses {
			args := strings.Join(rapid.SliceOfN(operand, 0, 2).Draw(rt, "args"), ", ")
			source := "{% set v = " + operand.Draw(rt, "input") + " %}{% set r = v" + use + args + ") %}{{ r }}{{ v }}" +
				"{% for item in r if item is string %}{{ item }}{% endfor %}"
			text, err := renderEvent(t, source, event)
			if err != nil {
				text, _ = renderEvent(t, source[:strings.Index(source, "{% for")], event)
			}
			at := 0
			for _, span := range append(text.Spans, value.Span{Start: len(text.S), End: len(text.S)}) {
				require.False(rt, strings.ContainsAny(text.S[at:span.Start], letters), "%s\ngave %s", source, drawn(text))
				at = span.End
			}
		}
	})
}
