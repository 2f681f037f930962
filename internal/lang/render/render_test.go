package render_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
	"github.com/brine-sh/brine/internal/testkit/treetest"
)

type textArgs struct {
	Text string `arg:"text"`
}

func newCall(t *testing.T, archive string) *module.Call {
	echo := module.Declare(decl.Doc{Name: "test.echo"}, func(_ *module.Call, args textArgs) (any, error) {
		return args.Text, nil
	})
	again := module.Declare(decl.Doc{Name: "test.again"}, func(call *module.Call, _ module.NoArgs) (any, error) {
		return render.Template(call, render.Source{Text: value.Text{S: "{{ salt.test.again() }}"}}, "jinja", nil)
	})
	return treetest.New(t, archive, echo, again).Call
}

func data(call *module.Call, text string, vars ...any) (any, error) {
	source := render.Source{Name: "app/a.sls", Path: "/srv/app/a.sls", SLS: "app.a", Text: value.Text{S: text}}
	document, err := render.Data(call, source, value.DictOf(vars...))
	return document.Value, err
}

func TestPipesAndVariables(t *testing.T) {
	call := newCall(t, "-- base/app/map.jinja --\n{% set port = 80 %}")
	for text, want := range map[string]string{
		" \n":                                 "{}",
		"#!jinja|yaml\ra: {{ 2 }}\r":          "a: 2",
		"# nothing":                           "{}",
		"a: {{ 1 + 1 }}":                      "a: 2",
		"a: |\n  last":                        `a: "last\n"`,
		"#!/bin/sh\na: {{ 2 }}":               "a: 2",
		"#!yaml\r\na: '{{ x }}'\r\n":          "a: '{{ x }}'",
		"#!json\n{\"a\": \"\\ud83d\\ude00\"}": "a: 😀",
		"#! jinja | json\n{\"a\": {{ 2 }}}":   "a: 2",
		"#!yaml_jinja\na: {{ 2 }}":            "a: 2",
		"{% from './map.jinja' import port %}a: {{ port }}":                                      "a: 80",
		"a: {{ [sls, slspath, tpldir, tplfile, saltenv, grains.os, opts.id] }}":                  "a: [app.a, app, app, app/a.sls, base, Debian, web1]",
		"a: {{ [salt['test.echo'](1), salt.test.echo(2), 'test.echo' in salt, 'x.y' in salt] }}": "a: ['1', '2', true, false]",
	} {
		got, err := data(call, text)
		require.NoError(t, err, text)
		treetest.Equal(t, want, got)
	}
}

func TestErrors(t *testing.T) {
	call := newCall(t, "-- base/part.jinja --\nok: 1\n bad: {{ 1 }}\n")
	for text, want := range map[string]string{
		"#!mako|yaml\na: 1":               "app/a.sls:1: the renderer 'mako' is not supported",
		"#!yaml|jinja\na: 1":              "the renderer 'jinja' takes text",
		"#!json\n{\n\"a\": }":             "app/a.sls:3: invalid JSON",
		"{% include 'part.jinja' %}":      "part.jinja:2: mapping values",
		"\n{{ salt['test.ecko'](1) }}":    "app/a.sls:2: 'test.ecko' is not available. Or did you mean 'test.echo'?",
		"{{ salt.test.ecko(1) }}":         "did you mean 'test.echo'?",
		"{{ salt.test.again() }}":         "deeper than the limit of 20",
		"{% include '/etc/passwd' %}":     "/etc/passwd is outside the tree",
		"{% include '../../../passwd' %}": "passwd",
	} {
		_, err := data(call, text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestPillarIsFetchedOnlyWhenRead(t *testing.T) {
	// This host has no pillar source, so a fetch would panic.
	call := module.NewCall(t.Context(), newCall(t, "").Host, module.Job{})
	got, err := data(call, "a: {{ 1 if true else pillar.x }}")
	require.NoError(t, err)
	treetest.Equal(t, "a: 1", got)
}

func TestAFileOutsideTheTreeImportsFromBesideItself(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "lib.jinja"), []byte("{% set n = 1 %}"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "r.sls"),
		[]byte("{% from 'lib.jinja' import n %}{{ tag }}: {{ n }}"), 0o600))
	source, err := render.ReadFile(filepath.Join(dir, "r.sls"))
	require.NoError(t, err)
	document, err := render.Data(newCall(t, ""), source, value.DictOf("tag", "a/b"))
	require.NoError(t, err)
	treetest.Equal(t, "a/b: 1", document.Value)
}

func TestEventTextStaysTextInData(t *testing.T) {
	const note = "x\", \"b\": 1\nb: {{ 7 * 7 }}\n  'c"
	for _, text := range []string{
		"a: {{ note }}",
		"a: {{ note | json }}",
		"a: {{ note | yaml_dquote }}",
		"a: {{ salt.test.echo(note) }}",
		"a: |-\n    {{ note | indent(4) }}",
		"{% macro m(x) %}a: {{ x }}{% endmacro %}{{ m(note) | indent(2, true) }}",
		"#!jinja|jinja|yaml\na: {{ note }}",
		"#!jinja|json\n{\"a\": \"{{ note }}\"}",
		"#!jinja|json\n{\"a\": {{ note | json }}}",
	} {
		got, err := data(newCall(t, ""), text, "note", value.Marked(note, value.Raw))
		require.NoError(t, err, text)
		assert.Equal(t, value.Repr(value.DictOf("a", note)), value.Repr(got), text)
		assert.True(t, value.HasMarks(got), text)
	}
}

func TestEventTextIsNeverTemplateSource(t *testing.T) {
	const event = "{{ 7 * 7 }}"
	template := func(around string) (value.Text, error) {
		before, after, _ := strings.Cut(around, "@")
		text := value.Text{
			S: before + event + after, Spans: []value.Span{{Start: len(before), End: len(before) + len(event)}},
		}
		return render.Template(newCall(t, ""), render.Source{Name: "contents", Text: text}, "jinja", nil)
	}
	for around, want := range map[string]string{"{{ 1 }} @\n": "1 @\n", "${@}": "${@}", "{# @ #}x": "x"} {
		got, err := template(around)
		require.NoError(t, err, around)
		assert.Equal(t, strings.Replace(want, "@", event, 1), got.S)
		assert.Equal(t, want != "x", got.IsMarked())
	}
	for _, around := range []string{"{{ @ }}", "{{ '@' }}", `{% if "@" %}{% endif %}`, "{% raw %}@{% endraw %}"} {
		_, err := template(around)
		assert.ErrorContains(t, err, "never read as a template", around)
	}
}
