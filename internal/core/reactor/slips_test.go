package reactor

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
)

func TestADroppedKeyThatMattersFailsTheReaction(t *testing.T) {
	for keys, want := range map[string]string{
		"argz: [mods: site]":                  "r.sls:2: id: 'argz' is not a key of a reaction; did you mean 'arg",
		"kwargs: {mods: site}":                "'kwargs' is not a key",
		"parameters: [mods: site]":            "did you mean 'args'?",
		"name: site":                          "'name' is not passed to state.apply; a function's arguments go under 'args'; did you mean 'mods'?",
		"args: null, mods: site":              "'mods' is not passed",
		"arg: [site], pillar: {a: 1}":         "'pillar' is not passed",
		"arg: [site], saltenv: prod":          "'saltenv' is not passed",
		"arg: [site], test: true":             "'test' is not passed",
		"arg: [site], tset: true":             "did you mean 'test'?",
		"arg: [site], exclude: db":            "'exclude' is not passed",
		"arg: [site], target_type: grain":     "did you mean 'tgt_type'?",
		"arg: [site], bacth: 1":               "did you mean 'batch'?",
		"arg: [site], batch_size: 1":          "did you mean 'batch",
		"arg: [site], args: [test: true]":     "'arg' is dropped beside 'args'",
		"args: [name: site]":                  "'name' is not an argument of state.apply; did you mean 'mods'?",
		"arg: [mod=site]":                     "'mod' is not an argument of state.apply; did you mean 'mods'?",
		"kwarg: {mods: site, pilar: {a: 1}}":  "did you mean 'pillar'?",
		"args: [mods: site, tgt_type: grain]": "'tgt_type' is not an argument",
	} {
		_, err := callsOf(t, "id:\n  local.state.apply: [tgt: w, "+keys+"]\n", "{}")
		assert.ErrorContains(t, err, want, keys)
	}
	for declaration, want := range map[string]string{
		"local.cmd.run: [tgt: w, arg: [id], runas: app]": "'runas' is not passed",
		"local.own.deploy: [tgt: w, name: app]":          "'name' is not passed",
		"caller.state.apply: [tgt: w, args: [site]]":     "runs on the server",
		"runner.a.b: [args: [x: 1], pillar: {a: 1}]":     "'pillar' is not passed",
	} {
		_, err := callsOf(t, "id:\n  "+declaration+"\n", "{}")
		assert.ErrorContains(t, err, want, declaration)
	}
}

func TestHarmlessStraysPass(t *testing.T) {
	for _, declaration := range []string{
		"local.state.apply: [tgt: w, arg: [site], queue: true, concurrent: true, timeout: 5]",
		"local.state.apply: [tgt: w, args: [mods: site], name: Deploy the site, comment: hi, description: x]",
		"local.state.apply: [tgt: w, arg: [site], require: [local: other], order: 1]",
		"local.state.apply: [tgt: w, args: [mods: site, ticket: 12, env: prod]]",
		"local.state.highstate: [tgt: w, queue: true]",
		"local.test.ping: [tgt: w, name: Is it up]",
		"runner.a.b: [tgt: master, args: [x: 1]]",
	} {
		_, err := callsOf(t, "id:\n  "+declaration+"\n", "{}")
		assert.NoError(t, err, declaration)
	}
}

func TestAFileThatReadsAWithheldHeaderFails(t *testing.T) {
	const sent = `{"headers": {"Withheld-Headers": "Authorization, X-Gitlab-Token, X-Api-Key"}}`
	for text, want := range map[string]string{
		"{% if data.headers.get('X-Gitlab-Token') == 'a' %}{% endif %}":    "r.sls:1: the file reads the header X-Gitlab-Token",
		"\n{% if data['headers'][\"X-Gitlab-Token\"] == 'a' %}{% endif %}": "{t: {verify: gitlab, secret_file: FILE}}",
		"{% set h = 'authorization' %}":                                    "verify: bearer (or basic)",
		"{% if data.headers.Authorization is defined %}{% endif %}":        "header Authorization",
		"{% set k = data | traverse('headers:X-Api-Key') %}":               "verify: bearer, header: X-Api-Key",
	} {
		_, err := callsOf(t, text, sent)
		assert.ErrorContains(t, err, want, text)
	}
	for _, text := range []string{
		"a: {runner.http.query: [header_dict: {Authorization: x, 'X-Api-Key': z}]}",
		"a: {caller.cmd.run: [args: [\"curl -H 'Authorization: x'\"]]}",
		"{# data.headers['X-Gitlab-Token'] #}\n# It once read 'Authorization'.",
		"{% if data.headers.get('Cookie') %}{% endif %}",
		"a: {runner.a.b: [all: {{ data | json }}]}",
	} {
		_, err := callsOf(t, text, sent)
		assert.NoError(t, err, text)
	}
}

func TestAWithheldHeaderIsFoundInAnImport(t *testing.T) {
	r, file := reactorWith(t, "{% from 'auth.jinja' import genuine %}{{ genuine(data) }}")
	macro := "{% macro genuine(d) %}\n{{ d.headers['X-Gitlab-Token'] }}{% endmacro %}"
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(file), "auth.jinja"), []byte(macro), 0o600))
	_, err := r.render(t.Context(), file,
		eventWith(value.DictOf("headers", value.DictOf(WithheldHeader, "X-Gitlab-Token"))))
	assert.ErrorContains(t, err, "auth.jinja:2: the file reads the header X-Gitlab-Token")
}
