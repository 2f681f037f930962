package auth

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/auth/acl"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// load puts text in a second file, under a main one that has a backend of its own.
func load(t *testing.T, text string) *config.Config {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "master.d"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "master"),
		[]byte("external_auth:\n  pam:\n    bob: [test.ping]\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "master.d/auth.conf"), []byte(text), 0o600))
	cfg, err := config.Load(config.Server, dir)
	require.NoError(t, err)
	return cfg
}

func TestMistakesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"external_auth:\n  pam:\n    ann:\n      - test.*\n      - '*'\n":    "auth.conf:5: external_auth: pam: ann: rule 2: '*' is not",
		"external_auth:\n  pam:\n    ann:\n      - ldap(ou=a): ['.*']\n":     "auth.conf:4: external_auth: pam: ann: a target ldap(...)",
		"\nexternal_auth:\n  file:\n    ann: []\n":                           "auth.conf:3: external_auth: file: '^filename' is required",
		"external_auth:\n  sharedsecret:\n":                                  "auth.conf:2: external_auth: sharedsecret: the setting",
		"external_auth:\n  ldap: {}\n":                                       "auth.conf:2: external_auth: ldap: auth.ldap.binddn",
		"external_auth:\n  oidc:\n    ^logins:\n      site: {audience: b}\n": "auth.conf:4: external_auth: oidc: site: 'issuer' is required",
		"external_auth:\n  file: [ann]\n":                                    "auth.conf:2: external_auth: file: must be a mapping",
		"token_expire: 0\n":                                                  "auth.conf:1: 'token_expire' must be above 0",
	} {
		_, err := Check(load(t, text))
		assert.ErrorContains(t, err, want)
	}
	warnings, err := Check(load(t, "external_auth:\n  auto:\n    '*': ['.*']\n"))
	require.NoError(t, err)
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "auth.conf:2: external_auth: the backend 'auto' is not supported")
}

func TestSessionGetsTheRulesOfItsGroupsAndComputers(t *testing.T) {
	compiled, _, err := compilePolicy(load(t, `
auth.ldap.binddn: uid={{ username }}
external_auth:
  ldap:
    ops%: [{ldap(ou=web): [cmd.run]}, test.ping, '@jobs', test.ping]
`))
	require.NoError(t, err)
	session := store.Token{Eauth: "ldap", User: "ann", Grants: value.DictOf(
		grantGroups, value.NewList("ops"), grantComputers, value.DictOf("ou=web", value.NewList("web1")))}
	who, err := compiled.identityOf(session, "")
	require.NoError(t, err)
	assert.Equal(t, "['@jobs', 'test.ping', {'ldap(ou=web)': ['cmd.run']}]", value.Repr(who.Permissions()))
	mayRunOn := func(who *Identity, id string) bool {
		return who.May(acl.Call{Kind: wire.KindModule, Function: "cmd.run", Agents: []target.Subject{{ID: id}}}) == nil
	}
	assert.True(t, mayRunOn(who, "web1"))
	assert.False(t, mayRunOn(who, "db1"))

	session.Grants.Delete(grantComputers)
	later, err := compiled.identityOf(session, "")
	require.NoError(t, err)
	assert.False(t, mayRunOn(later, "web1"), "one session's computers are not another's")

	session.Grants.Delete(grantGroups)
	_, err = compiled.identityOf(session, "")
	assert.ErrorIs(t, err, ErrUnauthenticated)
}

func TestThrottleForgets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit := newThrottle(2, time.Minute)
		assert.True(t, limit.record(attemptOf(Credentials{User: "ann"}, "2001:db8::1"), true))
		assert.True(t, limit.record(attemptOf(Credentials{User: "ANN"}, "2001:db8::2"), true))
		again := attemptOf(Credentials{User: "Ann"}, "2001:db8::3")
		assert.True(t, limit.blocks(again))
		time.Sleep(time.Minute + time.Second)
		assert.False(t, limit.blocks(again))
		assert.Empty(t, limit.recent)
	})
}
