package render_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/render"
	"github.com/brine-sh/brine/internal/testkit/treetest"
)

const reported = `
release: '22.04'
mode: '0755'
flag: 'yes'
nothing: '~'
negative: '-5'
empty: ''
name: Debian GNU/Linux
line: "one line\n"
cpu: Intel(R) Xeon(R) @ 2.20GHz
pem: "-----BEGIN-----\nabc\n-----END-----\n"
list: [a, b c, 1]
words: [a, b]
map: {z: 1, a: [x y], m: {k: v}}
csv: a,b
`

func TestAMachinesOrdinaryTextRendersAsTheAuthorsDoes(t *testing.T) {
	call := newCall(t, "")
	for _, text := range []string{
		"a: [{{ m.release }}, {{ m.mode }}, {{ m.flag }}, {{ m.nothing }}, {{ m.negative }}, '{{ m.release }}']",
		"a: {{ m.empty }}\nb: {{ m.name }}\nc: {{ m.line }}\nd: {{ m.cpu }}\ne: \"{{ m.cpu }}\"",
		"a: {{ m.list }}\nb: {{ m.words }}\nc: {{ m.map }}",
		"a: {{ m | json }}\nb: {{ m | tojson }}\nc: {{ m.map | yaml }}\nd: {{ m.pem | yaml_encode }}",
		"a: {{ m.name | yaml_dquote }}\nb: {{ m.name | yaml_squote }}",
		"a:\n  {{ m.map | yaml(False) | indent(2) }}\n  own: 1",
		"a:\n  - own\n  {{ m.list | yaml(False) | indent(2) }}",
		"a: |\n  {{ m.map | yaml(False) | indent(2) }}\nb: |\n  {{ m.list | yaml(False) | indent(2) }}",
		"a: |\n  {{ m.pem | indent(2) }}\nb: 1",
		"a: |\n{{ m.pem | indent(4, true) }}\nb: 1",
		"a: |\n  {{ m.map | json(indent=2) | indent(2) }}",
		`a: "{{ m.pem | replace('\n', '\\n') }}"`,
		"{% for k, v in m.map | dictsort %}{{ k }}: {{ v }}\n{% endfor %}",
		"a: [{{ m.csv.split(',') | join(', ') }}, {{ m.words | join(',') }}]",
		"a: {{ m.name.split()[0] | lower }}\nb: {{ m.cpu.split('@ ')[1][:4] }}",
		"{% load_yaml as d %}x: {{ m.map }}\ny: {{ m.release }}{% endload %}a: {{ d }}",
		"#!jinja|json\n{\"a\": {{ m.map | json }}, \"b\": \"{{ m.name }}\", \"c\": {{ m.release }}}",
	} {
		want, err := data(call, text, "m", treetest.Load(t, reported))
		require.NoError(t, err, text)
		got, err := data(call, text, "m", value.MarkFrom(value.FromMachine, treetest.Load(t, reported)))
		require.NoError(t, err, text)
		assert.Equal(t, value.Repr(want), value.Repr(got), text)
	}
}

func TestAMachinesTextAddsNoStructure(t *testing.T) {
	call := newCall(t, "")
	texts := []string{
		"x\nb: 1", "x'\nb: '1", "x\"\nb: \"1", "x, y", "x]\nb: [1", "{b: 1}", "b: 1", "- x", "*x", "x # y", "x:",
	}
	for _, text := range texts {
		for _, template := range []string{
			"a: [{{ m }}]", "a: ['{{ m }}']", `a: ["{{ m }}"]`, "a:\n- {{ m }}", "a:\n- |-\n  {{ m }}",
			"a:\n- {{ m | string | trim }}", "a:\n- {{ salt.test.echo(m) }}", "a:\n- {{ m | safe }}",
			"a: {{ [m] }}",
		} {
			got, err := data(call, template, "m", value.MarkFrom(value.FromMachine, text))
			require.NoError(t, err, template)
			assert.Equal(t, value.Repr(value.DictOf("a", value.NewList(text))), value.Repr(got), template)
		}
	}
}

func TestAMachinesTextAddsNoShellSyntax(t *testing.T) {
	call := newCall(t, "")
	check := func(template string, reported any) error {
		got, err := data(call, "a: "+template, "m", value.MarkFrom(value.FromMachine, reported))
		require.NoError(t, err, template)
		return shell.CheckLine(value.StrText(got.(*value.Dict).Get("a")))
	}
	for _, text := range []string{"a; b", "$(b)", "a\nb", "-rf", "a b"} {
		assert.ErrorContains(t, check("ping {{ m }}", text), "| quote", text)
		assert.Error(t, check("ping {{ m | upper }}", text), text)
		assert.Error(t, check("ping {{ m | join(' ') }}", value.NewList("a", text)), text)
		assert.Error(t, check("ping {{ m | list | first }}", value.DictOf(text, 1)), text)
		assert.Error(t, check("ping {{ m }}", value.NewList(text)), text)
		assert.NoError(t, check("ping {{ m | quote }}", text), text)
	}
	assert.NoError(t, check("ping {{ m }}", "10.0.0.2"))
	assert.NoError(t, check("echo '{{ m }}'", "Debian GNU/Linux"))
	assert.NoError(t, check("echo '{{ m | json }}'", value.DictOf("web1", value.NewList("10.0.0.2"))))
}

func TestASendersNoIsNeverTakenForYes(t *testing.T) {
	call := newCall(t, "")
	tests := []string{
		"{% if e %}a: 1{% endif %}", "a: {{ not e }}", "a: {{ e and 1 }}", "a: {{ e or 1 }}", "a: {{ 1 if e else 2 }}",
		"a: {{ [e] | select | list }}", "a: {{ [{'k': e}] | rejectattr('k') | list }}", "a: {{ e | default(1, true) }}",
		"{% for x in [e] if x %}{% endfor %}", "a: {{ e != false }}", "a: {{ e is sameas false }}",
		"a: {{ e | lower and 1 }}",
	}
	for _, test := range tests {
		for _, word := range []string{"no", "No", "OFF", "False", "null", "~"} {
			_, err := data(call, test, "e", value.MarkAll(word))
			assert.ErrorContains(t, err, "| to_bool", "%s with %s", test, word)
		}
		for _, fine := range []any{value.MarkAll("yes"), value.MarkAll("none of it"), value.MarkAll(""), "no"} {
			_, err := data(call, test, "e", fine)
			assert.NoError(t, err, "%s with %v", test, fine)
		}
	}
	got, err := data(call, "a: {{ [e == 'no', e | to_bool, e in ['no']] }}\nb: {{ e }}", "e", value.MarkAll("no"))
	require.NoError(t, err)
	treetest.Equal(t, "{a: [true, false, true], b: 'no'}", got)

	reactor := render.Source{Text: value.Text{S: "a: {{ not e }}"}, IsReactor: true}
	document, err := render.Data(call, reactor, value.DictOf("e", value.MarkAll("no")))
	require.NoError(t, err)
	treetest.Equal(t, "a: false", document.Value)
}
