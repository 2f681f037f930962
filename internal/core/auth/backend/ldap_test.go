package backend_test

import (
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/auth/backend"
)

const slapdConfig = `include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/nis.schema
objectclass ( 1.1.2.1 NAME 'computer' SUP top STRUCTURAL MUST cn )
modulepath /usr/lib/ldap
moduleload back_mdb
TLSCertificateFile DIR/cert.pem
TLSCertificateKeyFile DIR/key.pem
database mdb
suffix dc=test
directory DIR
`

const directory = `dn: dc=test|objectClass: domain
dn: ou=People,dc=test|objectClass: organizationalUnit
dn: ou=Groups,dc=test|objectClass: organizationalUnit
dn: cn=reader,dc=test|objectClass: person|sn: r|userPassword: reader-pass
dn: uid=ann,ou=People,dc=test|objectClass: account|objectClass: simpleSecurityObject|userPassword: secret
dn: cn=ops,ou=Groups,dc=test|objectClass: posixGroup|gidNumber: 1|memberUid: ann
dn: cn=dba,ou=Groups,dc=test|objectClass: posixGroup|gidNumber: 2|memberUid: bob
dn: cn=leads,ou=Groups,dc=test|objectClass: groupOfNames|member: uid=ann,ou=People,dc=test
dn: cn=WEB1.corp.test,dc=test|objectClass: computer
`

// startDirectory runs Debian's slapd on loopback, and returns its URL and the file of its certificate.
func startDirectory(t *testing.T) (uri, certificate string) {
	t.Helper()
	dir := t.TempDir()
	donor := httptest.NewTLSServer(nil)
	address := donor.Listener.Addr().(*net.TCPAddr)
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	write(t, dir, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	certificate = write(t, dir, "cert.pem",
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})))
	config := write(t, dir, "slapd.conf", strings.ReplaceAll(slapdConfig, "DIR", dir))
	entries := write(t, dir, "entries.ldif", strings.NewReplacer("\n", "\n\n", "|", "\n").Replace(directory))
	output, err := exec.CommandContext(t.Context(), "/usr/sbin/slapadd", "-f", config, "-l", entries).CombinedOutput()
	require.NoError(t, err, "this test needs Debian's slapd: %s", output)

	uri = "ldap://" + address.String()
	slapd := exec.CommandContext(t.Context(), "/usr/sbin/slapd", "-d", "0", "-f", config, "-h", uri)
	require.NoError(t, slapd.Start())
	t.Cleanup(func() { _ = slapd.Wait() })
	require.Eventually(t, func() bool {
		conn, err := net.DialTCP("tcp", nil, address)
		return err == nil && conn.Close() == nil
	}, time.Minute, 10*time.Millisecond)
	return uri, certificate
}

func TestLDAP(t *testing.T) {
	uri, certificate := startDirectory(t)
	with := func(pairs ...any) backend.LDAP {
		return settings[backend.LDAP](t, append([]any{"auth.ldap.uri", uri, "auth.ldap.basedn", "dc=test"}, pairs...)...)
	}
	searching := func(pairs ...any) backend.LDAP {
		return with(append([]any{
			"auth.ldap.binddn", "cn=reader,dc=test", "auth.ldap.bindpw", "reader-pass", "auth.ldap.filter",
			"uid={{ username }}",
		}, pairs...)...)
	}
	for name, c := range map[string]struct {
		ldap  backend.LDAP
		group string
	}{
		"search":    {searching(), "ops"},
		"direct":    {with("auth.ldap.binddn", "uid={{username}},ou=People,dc=test"), "ops"},
		"anonymous": {with("auth.ldap.anonymous", true, "auth.ldap.filter", "(uid={{ username }})"), "ops"},
		"starttls":  {searching("auth.ldap.starttls", true, "auth.ldap.ca_file", certificate), "ops"},
		"active directory": {searching("auth.ldap.activedirectory", true, "auth.ldap.accountattributename", "uid",
			"auth.ldap.persontype", "account", "auth.ldap.groupclass", "groupOfNames"), "leads"},
		"freeipa": {searching("auth.ldap.freeipa", true, "auth.ldap.accountattributename", "member",
			"auth.ldap.group_basedn", "ou=Groups,dc=test", "auth.ldap.group_filter",
			"(member=uid={{ username }},ou=People,dc=test)"), "leads"},
	} {
		require.NoError(t, c.ldap.Validate(), name)
		groups, err := c.ldap.Check(t.Context(), "ann", "secret")
		require.NoError(t, err, name)
		assert.Equal(t, []string{c.group}, groups, name)
		for user, password := range map[string]string{
			"ann": "wrong", "bob": "secret", "a*": "secret", "ann)(uid=*": "secret",
		} {
			_, err = c.ldap.Check(t.Context(), user, password)
			require.ErrorIs(t, err, backend.ErrRefused, "%s: %s", name, user)
		}
	}

	_, err := searching("auth.ldap.starttls", true).Check(t.Context(), "ann", "secret")
	require.ErrorContains(t, err, "certificate")
	_, err = searching("auth.ldap.bindpw", "stale").Check(t.Context(), "ann", "secret")
	require.ErrorContains(t, err, "auth.ldap.binddn")
	require.NotErrorIs(t, err, backend.ErrRefused)

	ids, err := searching("auth.ldap.minion_stripdomains", ".corp.test").Computers(t.Context(), "dc=test")
	require.NoError(t, err)
	assert.Equal(t, []string{"web1"}, ids)
}

func TestLDAPSettingsThatCheckNoPasswordAreRefused(t *testing.T) {
	for want, pairs := range map[string][]any{
		"checks no password":    {"auth.ldap.anonymous", true, "auth.ldap.auth_by_group_membership_only", true},
		"binddn must hold":      {"auth.ldap.binddn", "cn=reader"},
		"filter must hold":      {"auth.ldap.binddn", "cn=reader", "auth.ldap.bindpw", "x", "auth.ldap.filter", "uid=ann"},
		"take no template but ": {"auth.ldap.binddn", "uid={{ username }},{{ base }}"},
	} {
		assert.ErrorContains(t, settings[backend.LDAP](t, pairs...).Validate(), want)
	}
}
