package jinja

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
)

func render(t testing.TB, source string, options Options) (Output, error) {
	options.Loader = fromTree
	return Render(t.Context(), "app/init.sls", source, testVars(), options)
}

func TestErrorsNameThePlaceAndTheNearestName(t *testing.T) {
	for source, want := range map[string]string{
		"a\n{{ grians.os }}":                      "app/init.sls:2: 'grians' is undefined; did you mean 'grains'?\n    {{ grians.os }}",
		"{{ [1,\n grains.cpu + 1] }}":             "app/init.sls:2: 'dict object' has no attribute 'cpu'; did you mean 'cpus'?",
		"{{ {{ a }}\nb && c":                      "app/init.sls:1: expected ':', but found '}'",
		"{{ 'a'.startwith('a') }}":                "did you mean 'startswith'?",
		"\n\n{{ 1 | yamll }}":                     "app/init.sls:3: no filter named 'yamll'; did you mean 'yaml'?",
		"{{ 'a' | indent(widht=2) }}":             "indent() has no argument 'widht'; did you mean 'width'?",
		"{% inclde 'a' %}":                        "app/init.sls:1: unknown tag 'inclde'; did you mean 'include'?",
		"\n{% for a in b %}\n\n":                  "app/init.sls:2: the 'for' block is never closed: 'endfor' is missing",
		"{% if a %}\n{% endfor %}":                "app/init.sls:2: unexpected tag 'endfor': the 'if' block of line 1 needs 'endif' first",
		"{#\n#}{% raw %}\n{% endraw -%}\n{{ ) }}": "app/init.sls:4: unexpected ')'",
		"\n{{ salt['test.fail']() }}":             "app/init.sls:2: it broke",
		"{{ salt['test.fail'](nope) }}":           "'nope' is undefined",
		"{{ 'a' | dns_check(80) }}":               "brine lacks Salt's filter 'dns_check'",
		"{{ 'a' | http_query }}":                  "needs the function http.query",
		"{% include 'nope.sls' %}":                "the template 'nope.sls' was not found",

		"{% from 'lib/map.jinja' import prot %}{{ prot }}": "does not export the name 'prot'; did you mean 'port'?",
		"{% import_yaml 'lib/broken.yaml' as d %}":         "\n  loaded from app/init.sls:1",
		"{% load_yaml as d %}\na: 1\na: 2\n{% endload %}":  "app/init.sls:3: cannot load YAML",
		"{% import 'lib/faulty.jinja' as f %}\n{{ f.fail(users[0]) }}": "lib/faulty.jinja:2: 'dict object' has no attribute 'nmae'; " +
			"did you mean 'name'?\n    {{ x.nmae }}\n  in macro 'fail', called from app/init.sls:2",
	} {
		_, err := render(t, source, Options{})
		assert.ErrorContains(t, err, want, source)
	}
}

func TestParseChecksWithoutRunning(t *testing.T) {
	require.NoError(t, Parse("a.sls", "{{ raise('never') }}{% include 'nope' %}", Options{}))
	require.ErrorContains(t, Parse("a.sls", "\n{{ a is nmber }}", Options{}),
		"a.sls:2: no test named 'nmber'; did you mean 'number'?")
}

func TestOutputLinesLeadBackToTheSource(t *testing.T) {
	source := "{% macro m() -%}\nm: 1\nn: 2\n{%- endmacro -%}\n" + // 1 to 4
		"a: {{ 'x\\ny' }}\n" + // 5
		"{% include 'lib/lines.sls' -%}\n" + // 6
		"{{ m() }}\n" + // 7
		"{# two\nlines -#}\n  z: 1\n" // 8 to 10
	output, err := render(t, source, Options{})
	require.NoError(t, err)
	var places []string
	for i, text := range strings.Split(strings.TrimSpace(output.Text.S), "\n") {
		file, line := output.SourceOf(i + 1)
		places = append(places, fmt.Sprintf("%s <- %s:%d", text, file, line))
	}
	assert.Equal(t, []string{
		"a: x <- app/init.sls:5", "y <- app/init.sls:5", "first: 1 <- lib/lines.sls:1", "item1: x <- lib/lines.sls:3",
		"item2: x <- lib/lines.sls:3", "m: 1 <- app/init.sls:2", "n: 2 <- app/init.sls:3", "z: 1 <- app/init.sls:10",
	}, places)
}

func TestSavedFormsRenderAsCleanOnes(t *testing.T) {
	const clean = "{% for i in [1, 2] -%}\nk{{ i }}: {{ 'a\nb' }}\n{% endfor %}\n"
	want, err := render(t, clean, Options{})
	require.NoError(t, err)
	got, err := render(t, strings.ReplaceAll(clean, "\n", "\r\n"), Options{})
	require.NoError(t, err)
	assert.Equal(t, want.Text, got.Text)
}

func TestRelativeImportFallsBackOnTheImportersFolder(t *testing.T) {
	output, err := render(t, "{% import 'lib/map.jinja' as m %}{% include './sub/where.jinja' %}", Options{})
	require.NoError(t, err)
	assert.Contains(t, output.Text.S, "app/init.sls")
}

func TestRunawayTemplatesMeetALimit(t *testing.T) {
	grow := func(start, step, use string) string {
		return "{% set n = namespace(v=" + start + ") %}{% for i in range(900) %}{% set n.v = " + step +
			" %}{% endfor %}{{ " + use + " }}"
	}
	for source, want := range map[string]string{
		"{% for a in range(999) %}{% for b in range(999) %}{% endfor %}{% endfor %}":       "steps|in all",
		"{% set l = [0] %}{% for a in l %}{% do l.append(a) %}{% endfor %}":                "steps|larger",
		"{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}":                                  "deeper than the limit of 250",
		"{% for a in [1] recursive %}{{ loop([1]) }}{% endfor %}":                          "deeper than the limit of 250",
		"{% include 'lib/itself.jinja' %}":                                                 "deeper than the limit of 250",
		"{% for a in range(9999) %}{{ 'x' * 999 }}{% endfor %}":                            "larger than the limit of 1 MiB",
		"{% set n = namespace() %}{% set n.v = n %}{{ {1: 2}.items() == {1: n}.items() }}": "contains itself",

		grow("'x'", "n.v ~ n.v", "1"):                                            "larger than the limit",
		grow("[1]", "n.v + n.v", "1"):                                            "larger than the limit",
		grow("2", "n.v * n.v", "1"):                                              "bits",
		grow("1", "[n.v, n.v]", "n.v"):                                           "larger|deeper",
		grow("1", "(n.v, n.v)", "{n.v: 1}"):                                      "larger|deeper",
		grow("1", "[n.v, n.v]", "salt['test.first'](n.v)"):                       "larger|deeper",
		"{{ 'x' * 10 ** 12 }}":                                                   "larger than the limit",
		"{{ '%999999999s' % 1 }}":                                                "larger than the limit",
		"{{ ('\n' * 99999) | indent(9999, blank=true) }}":                        "larger than the limit",
		"{{ ('x' * 99999) | replace('x', 'y' * 999) }}":                          "larger than the limit",
		"{{ ('x' * 9999) | regex_replace('', 'y' * 999) }}":                      "larger than the limit",
		"{{ range(99) | permutations }}":                                         "steps|larger|in all",
		"{{ '::/0' | network_hosts }}":                                           "larger than the limit",
		"{{ 9 ** (9 ** 9) }}":                                                    "bits",
		"{{ " + strings.Repeat("(", 99999) + strings.Repeat(")", 99999) + " }}":  "nests or chains deeper",
		"{{ 1" + strings.Repeat(" + 1", 99999) + " }}":                           "nests or chains deeper",
		"{{ " + strings.Repeat("not -", 9) + strings.Repeat("-", 99999) + "1 }}": "nests or chains deeper|expected",
		strings.Repeat("{% if 1 %}", 99999):                                      "nests or chains deeper",
	} {
		_, err := render(t, source, Options{Limits: Limits{Steps: 500_000, Bytes: 1 << 20}})
		require.Error(t, err, shorten(source))
		assert.Regexp(t, want, err.Error(), shorten(source))
		assert.Less(t, len(err.Error()), 2000, "the chain and the line are cut short")
	}
}

func TestRenderingStops(t *testing.T) {
	const endless = "{% set r = range(99999) %}{% for a in r %}{% do begun() %}{% for b in r %}{% endfor %}{% endfor %}"
	ctx, cancel := context.WithCancel(t.Context())
	begun := func(then func()) *value.Dict {
		return value.DictOf("begun", Func(func([]any, *value.Dict) (any, error) { then(); return nil, nil }))
	}
	_, err := Render(ctx, "a", endless, begun(cancel), Options{Limits: Limits{Steps: 1 << 50}})
	require.ErrorIs(t, err, context.Canceled)
	_, err = Render(t.Context(), "a", endless, begun(func() {}),
		Options{Limits: Limits{Steps: 1 << 50, Time: time.Millisecond}})
	require.ErrorContains(t, err, "longer than the limit of 1ms")
}

func TestLazyVariablesAreComputedOnceAndOnlyIfRead(t *testing.T) {
	calls, unreachable := 0, errors.New("no pillar")
	vars := value.DictOf(
		"counted", Lazy(func() (any, error) { calls++; return calls, nil }),
		"broken", Lazy(func() (any, error) { return nil, unreachable }),
	)
	output, err := Render(t.Context(), "a", "{{ counted }}{{ counted }}", vars, Options{})
	require.NoError(t, err)
	assert.Equal(t, "11", output.Text.S)
	_, err = Render(t.Context(), "a", "{{ broken is defined }}", vars, Options{})
	require.ErrorIs(t, err, unreachable)
}

func TestConfigure(t *testing.T) {
	var options Options
	unknown, err := options.Configure(value.DictOf("TRIM_BLOCKS", true, "line_comment_prefix", nil, "autoescape", true))
	require.NoError(t, err)
	assert.True(t, options.TrimBlocks)
	assert.Equal(t, []string{"autoescape"}, unknown)
	_, err = options.Configure(value.DictOf("block_start_string", "{{"))
	require.ErrorContains(t, err, "must differ")
}

func TestTheCacheKeepsRecentTreesWithinItsSize(t *testing.T) {
	var cache templateCache
	kept, err := cache.parse(cacheKey{source: "kept"})
	require.NoError(t, err)
	for i := range 40 {
		_, err := cache.parse(cacheKey{source: fmt.Sprint(i) + strings.Repeat("x", 1<<20)})
		require.NoError(t, err)
		require.Same(t, kept, cache.get(cacheKey{source: "kept"}))
	}
	assert.LessOrEqual(t, cache.bytes, cacheBytes)
	assert.Less(t, len(cache.entries), 20)
}

func TestRenderingsShareNothingButTheTree(t *testing.T) {
	var renderings sync.WaitGroup
	for range 8 {
		renderings.Go(func() {
			output, err := render(t, "{% from 'lib/map.jinja' import conf %}{% do conf.a.append(2) %}{{ conf }}", Options{})
			assert.NoError(t, err)
			assert.Equal(t, "{'a': [1, 2]}", output.Text.S)
		})
	}
	renderings.Wait()
}

func BenchmarkRender(b *testing.B) {
	for _, states := range []int{1000, 10000} {
		source := fmt.Sprintf(`{%% for i in range(%d) %%}
file-{{ i }}:
  file.managed:
    - name: {{ '/srv/%%s/%%d' %% (grains.get('os') | lower, i) }}
    {%%- if i is even %%}
    - user: {{ users[i %% 3].name }}
    {%%- endif %%}
{%% endfor %%}`, states)
		b.Run(fmt.Sprint(states), func(b *testing.B) {
			for b.Loop() {
				_, err := render(b, source, Options{})
				require.NoError(b, err)
			}
		})
	}
}
