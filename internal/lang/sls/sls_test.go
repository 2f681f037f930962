package sls_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
	"github.com/brine-sh/brine/internal/lang/sls"
	"github.com/brine-sh/brine/internal/testkit/treetest"
)

func TestCompilesAsSaltDoes(t *testing.T) {
	treetest.Each(t, func(t *testing.T, c treetest.Case) {
		matches, err := sls.Top(c.Call, sls.TopOptions{})
		require.NoError(t, err)
		treetest.Equal(t, c.Sections["top"], matches.Value())
		high, err := sls.Render(c.Call, matches)
		require.NoError(t, err)
		compiled, err := high.Compile(sls.Options{})
		require.NoError(t, err)
		if c.Sections["high"] != "" {
			treetest.Equal(t, c.Sections["high"], high.Value())
			treetest.Equal(t, c.Sections["low"], compiled.Lows())
		}
	})
}

func compile(call *module.Call, mods ...string) (*sls.Compiled, error) {
	high, err := sls.Render(call, sls.Matches{{Env: "base", Mods: mods}})
	if err != nil {
		return nil, err
	}
	return high.Compile(sls.Options{})
}

func TestErrorsNameTheSource(t *testing.T) {
	const others = `
-- base/other.sls --
taken: test.nop
-- base/middle.sls --

include: [broken]
-- base/broken.sls --
{% for i in range(3) %}
ok{{ i }}: test.nop
{% endfor %}
bad: {{ 'a: b' }}
`
	for source, want := range map[string]string{
		"include:\n  - other\n  - middle": "Rendering SLS 'base:broken' failed: broken.sls:4: mapping values are not allowed in this " +
			"context; check the indentation, and quote text that holds ': '\n    bad: {{ 'a: b' }}\n  rendered as\n    bad: a: b" +
			"\n  included from middle.sls:2\n  included from a.sls:3",
		"include: [othre]":                                  "Specified SLS othre in saltenv base is not available; did you mean 'other'?",
		"include: [bsae: other]":                            "environment 'bsae' found; did you mean 'base'?",
		"include: other":                                    "a.sls:1: Include Declaration in SLS a is not formed as a list",
		"include: [...other]":                               "goes beyond top level package",
		"include: [other]\ntaken: test.nop":                 "other.sls:1: Detected conflicting IDs",
		"[x]":                                               "a.sls: SLS a does not render to a dictionary",
		"x: 1":                                              "a.sls:1: ID x in SLS a is not a dictionary",
		"1: test.nop":                                       "a.sls:1: ID '1' in SLS 'a' is not formed as a string",
		"x:\n  test.nop:":                                   "a.sls:2: ID 'x' in SLS 'a' contains a short declaration",
		"x:\n  test.nop: {name: y}":                         "a.sls:2: State 'x' in SLS 'a' is not formed as a list",
		"x:\n  test.a: []\n  test.b: []":                    "a.sls:3: ID 'x' in SLS 'a' contains multiple state declarations",
		"x: {test: [name: y]}":                              "No function declared",
		"x: {test.nop: [name y]}":                           "has whitespace",
		"x: {test.nop: [names: y]}":                         "The 'names' argument",
		"x: {test.nop: [names: [y: [z]]]}":                  "must be key: value pairs",
		"x: {test.nop: [require: y]}":                       "The require statement",
		"x: {test.nop: [watch: [a.b: y]]}":                  "did you mean 'a'?",
		"x: {test.nop: [watch: [a: [y]]]}":                  "Illegal requisite",
		"x: {test.nop: [watch_in: [test: y]]}":              "a.sls:1: Cannot extend ID 'y'",
		"x: {test.nop: [watch_in: [tset: y]]}\ny: test.nop": "It has no state of the module 'tset'",
		"x: {test.nop: [require: [test: y]]}\ny: {test.nop: [require: [test: x]]}": "a.sls:2: A recursive requisite was found",
		"include: [other]\nextend:\n  takne: {test: []}": "a.sls:3: Cannot extend ID 'takne' in 'base:a'. " +
			"It is not part of the high state; did you mean 'taken'?",
	} {
		_, err := compile(treetest.New(t, "-- base/a.sls --\n"+source+others).Call, "a")
		require.ErrorAs(t, err, new(sls.Errors), source)
		assert.ErrorContains(t, err, want, source)
	}
}

func TestABrokenTopFileIsAnError(t *testing.T) {
	for top, want := range map[string]string{
		"base:\n  '*': a":                 "top.sls:2: the target '*' must hold a list",
		"base: [a]":                       "top.sls:1: the environment 'base' must hold a mapping",
		"base:\n  'a and': [a]":           "top.sls:2: invalid target",
		"base:\n  a: [match: grian, a]":   "did you mean 'grain'?",
		"base:\n  '{{ undefined }}': [a]": "top.sls:2: ",
	} {
		_, err := sls.Top(treetest.New(t, "-- base/top.sls --\n"+top).Call, sls.TopOptions{})
		assert.ErrorContains(t, err, want)
	}
}

func TestRequisitesResolveToChunks(t *testing.T) {
	compiled, err := compile(treetest.New(t, `
-- base/a.sls --
include: [b]
user:
  test.nop:
    - require: [file: /etc/*, sls: b]
    - watch: [conf]
    - onfail_all: [pkg: vim]
    - listen: [file: "/srv/[x]"]
    - onchanges: [file: cnof, pkg: conf]
-- base/b.sls --
conf: {file.managed: [name: /etc/conf]}
tools: {pkg.installed: [names: [git, vim], require_in: [test: user]]}
/srv/[x]: file.absent
`).Call, "a")
	require.NoError(t, err)
	user := compiled.Chunks[4]
	assert.Equal(t, "a.sls:3", fmt.Sprint(user.File, ":", user.Line))
	assert.Equal(t, map[sls.Kind][]int{
		sls.Require: {0, 0, 1, 2, 3, 1, 2}, sls.Watch: {0}, sls.OnFailAll: {2}, sls.Listen: {3},
	}, user.Requisites)
	assert.Equal(t, []sls.Reference{
		{Kind: sls.OnChanges, State: "file", Name: "cnof", Hint: "; did you mean 'conf'?"},
		{Kind: sls.OnChanges, State: "pkg", Name: "conf", Hint: "; did you mean 'file: conf'?"},
	}, user.Missing)
}

func TestAnAliasIsNotExtendedWithItsAnchor(t *testing.T) {
	compiled, err := compile(treetest.New(t, `
-- base/a.sls --
x: {test.nop: &shared [require: [z]]}
y: {test.nop: *shared}
z: {test.nop: []}
w: {test.nop: [require_in: [x]]}
`).Call, "a")
	require.NoError(t, err)
	assert.Equal(t, []int{2, 3}, compiled.Chunks[0].Requisites[sls.Require])
	assert.Equal(t, []int{2}, compiled.Chunks[1].Requisites[sls.Require])
}

func TestAnEventGivesNamesAndNotTheirArguments(t *testing.T) {
	compileWith := func(names string, data any) error {
		source := render.Source{
			Name: "/srv/a.sls", Text: value.Text{S: "a:\n  user.present:\n    - names: " + names + "\n"},
		}
		high, err := sls.RenderSource(treetest.New(t, "").Call, source, value.DictOf("data", value.MarkAll(data)))
		require.NoError(t, err)
		_, err = high.Compile(sls.Options{})
		return err
	}
	assert.NoError(t, compileWith("{{ data }}", value.NewList("ada", "bob")))
	assert.NoError(t, compileWith("[{ {{ data }}: [{fullname: {{ data }} }]}]", "ada"))
	asRoot := value.NewList(value.DictOf("bob", value.NewList(value.DictOf("uid", 0))))
	assert.ErrorContains(t, compileWith("{{ data }}", asRoot), "an event gives arguments to 'bob'")
}

func TestAPlanKeepsEventTextWhenStored(t *testing.T) {
	source := render.Source{
		Name: "/srv/reactor/r.sls", Text: value.Text{S: "r:\n  local.cmd.run:\n    - tgt: {{ data }}\n"},
	}
	event := value.Marked("*\n    - arg: [reboot]", value.Raw)
	high, err := sls.RenderSource(treetest.New(t, "").Call, source, value.DictOf("data", event))
	require.NoError(t, err)
	compiled, err := high.Compile(sls.Options{})
	require.NoError(t, err)
	stored, err := json.Marshal(compiled)
	require.NoError(t, err)
	var plan sls.Compiled
	require.NoError(t, json.Unmarshal(stored, &plan))
	chunk := plan.Chunks[0]
	assert.Equal(t, "local_|-r_|-r_|-cmd.run", chunk.Tag())
	assert.Equal(t, event, chunk.Low.Get("tgt"))
	assert.False(t, chunk.Low.Has("arg"))
}

func TestManyNamesStayBeforeTheNextState(t *testing.T) {
	compiled, err := compile(treetest.New(t, `
-- base/a.sls --
many: {test.nop: [names: {{ range(10500) | list }}]}
after: test.nop
`).Call, "a")
	require.NoError(t, err)
	for i, chunk := range compiled.Chunks[:10500] {
		require.Equal(t, i, chunk.Name())
	}
}

// BenchmarkRenderAndCompile's time per state must not grow with the number of states.
func BenchmarkRenderAndCompile(b *testing.B) {
	const archive = `
-- base/a.sls --
service: {service.running: [watch: [file: /etc/app/*]]}
{% for i in range(COUNT) %}
conf-{{ i }}:
  file.managed:
    - name: /etc/app/{{ i }}.conf
    - mode: '0644'
    - context: {{ {'os': grains.os, 'port': i} | json }}
    - require:
      - file: /etc/app/{{ [i - 1, 0] | max }}.conf
    - onchanges_in:
      - service: service
{% endfor %}
`
	for _, count := range []int{1000, 2000, 5000, 10000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			call := treetest.New(b, strings.Replace(archive, "COUNT", fmt.Sprint(count), 1)).Call
			for b.Loop() {
				compiled, err := compile(call, "a")
				require.NoError(b, err)
				require.Len(b, compiled.Chunks, count+1)
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*count), "µs/state")
		})
	}
}
