package pillar_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/pillar"
	"github.com/brine-sh/brine/internal/testkit/treetest"
)

func TestCompilesAsSaltDoes(t *testing.T) {
	treetest.Each(t, func(t *testing.T, c treetest.Case) {
		compiled, err := pillar.Compile(c.Call, pillar.Request{})
		require.NoError(t, err)
		treetest.Equal(t, c.Sections["pillar"], compiled)
	})
}

const top = "-- base/top.sls --\nbase: {'*': [a]}\n"

func TestFilesReadTheOverrideAndItWins(t *testing.T) {
	call := treetest.New(t, top+"-- base/a.sls --\napp: {version: 1, url: 'v/{{ pillar.app.version }}'}").Call
	override := value.DictOf("app", value.DictOf("version", value.Marked("2: x", value.Raw)))
	compiled, err := pillar.Compile(call, pillar.Request{Override: override})
	require.NoError(t, err)
	treetest.Equal(t, "app: {version: '2: x', url: 'v/2: x'}", compiled)
	assert.True(t, value.HasMarks(compiled.GetDict("app").Get("url")))
	treetest.Equal(t, "app: {version: '2: x'}", override)
}

func TestPillarOptsGivesAgentsNoSecretOfTheServers(t *testing.T) {
	call := treetest.New(t, top+`-- base/a.sls --
-- config --
pillar_opts: true
site: berlin
sharedsecret: CANARY
auth.ldap.bindpw: CANARY
external_auth: {oidc: {^client_secret: CANARY}}
sqs.key: CANARY
gitfs_password: CANARY
database_url: host=db password=CANARY
`).Call
	compiled, err := pillar.Compile(call, pillar.Request{})
	require.NoError(t, err)
	assert.Equal(t, "berlin", compiled.GetDict("master").Get("site"))
	assert.NotContains(t, value.Repr(compiled), "CANARY")
}

func TestExternalSources(t *testing.T) {
	request := pillar.Request{External: map[string]pillar.External{
		"vault": func(_ *module.Call, sofar *value.Dict, config any) (*value.Dict, error) {
			return value.DictOf("who", config, "saw", sofar.Get("who")), nil
		},
	}}
	const files = top +
		"-- base/a.sls --\n{who: tree, read: {{ pillar.get('who') }}}\n-- config --\next_pillar: [vault: outside]\n"
	for config, want := range map[string]string{
		"":                            "{who: outside, saw: tree, read: None}",
		"ext_pillar_first: true":      "{who: tree, saw: null, read: outside}",
		"exclude_ext_pillar: [vault]": "{who: tree, read: None}",
	} {
		compiled, err := pillar.Compile(treetest.New(t, files+config).Call, request)
		require.NoError(t, err)
		treetest.Equal(t, want, compiled)
	}
}

func TestAnyFailureFailsTheWholePillar(t *testing.T) {
	request := pillar.Request{External: map[string]pillar.External{
		"down": func(*module.Call, *value.Dict, any) (*value.Dict, error) { return nil, errors.New("refused") },
	}}
	for files, want := range map[string]string{
		"-- base/b.sls --":                                                      "the pillar SLS 'a' in environment 'base' is not available",
		"-- base/a.sls --\ninclude: [b]":                                        "the pillar SLS 'b' in environment 'base' is not available\n  included from a.sls:1",
		"-- base/a.sls --\ninclude: b":                                          "a.sls:1: include must be a list",
		"-- base/a.sls --\n[1]":                                                 "does not render to a dictionary",
		"-- base/a.sls --\nx: 1\nx: 2":                                          "a.sls:2: found conflicting ID 'x'",
		"-- base/a.sls --\n#!mako\nx: 1":                                        "the renderer 'mako' is not supported",
		"-- base/a.sls --\n-- config --\next_pillar: [etcd: x]":                 "the ext_pillar 'etcd' cannot be loaded",
		"-- base/a.sls --\n-- config --\next_pillar: [down: x]":                 "the ext_pillar 'down' failed: refused",
		"-- base/a.sls --\n-- config --\npillar_source_merging_strategy: smrat": "did you mean 'smart'?",
		"-- base/a.sls --\ns: {k: '-----BEGIN PGP MESSAGE-----'}\n-- config --\ndecrypt_pillar: ['s:k', absent]": "decrypting the pillar key 's:k' failed",
	} {
		compiled, err := pillar.Compile(treetest.New(t, top+files).Call, request)
		require.ErrorContains(t, err, want)
		assert.Nil(t, compiled)
	}
}

func TestARemoteAgentIsNotShownAFailingFile(t *testing.T) {
	const files = top + "-- base/a.sls --\npassword: hunter2: x\n"
	_, err := pillar.Compile(treetest.New(t, files).Call, pillar.Request{Remote: true})
	require.EqualError(t, err, "Rendering SLS 'a' failed; the server's log has the details")
	_, err = pillar.Compile(treetest.New(t, files+"-- config --\npillar_safe_render_error: false").Call,
		pillar.Request{Remote: true})
	require.ErrorContains(t, err, "hunter2")
}

func TestATopEntryForAnUnknownNodegroupMatchesNobody(t *testing.T) {
	const files = "-- base/top.sls --\nbase: {'*': [a], gone: [match: nodegroup, b]}\n-- base/a.sls --\na: 1\n-- base/b.sls --\nb: 2"
	compiled, err := pillar.Compile(treetest.New(t, files).Call, pillar.Request{})
	require.NoError(t, err)
	treetest.Equal(t, "a: 1", compiled)
}

func TestFilesReadWhatEarlierOnesGave(t *testing.T) {
	const files = "-- base/top.sls --\nbase: {'*': [a, b]}\n-- base/a.sls --\nport: 80\n" +
		"-- base/b.sls --\n{dunder: {{ __pillar__.port }}, plain: {{ pillar.get('port', 0) }}}\n-- config --\n"
	for config, want := range map[string]string{
		"saltversion: '3007.1'": "{port: 80, dunder: 80, plain: 0}",
		"saltversion: 3008.0":   "{port: 80, dunder: 80, plain: 80}",
	} {
		compiled, err := pillar.Compile(treetest.New(t, files+config).Call, pillar.Request{})
		require.NoError(t, err)
		treetest.Equal(t, want, compiled)
	}
}
