package autoscale

import (
	"crypto/ed25519"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/sys/awsapi"
)

func configOf(t *testing.T, dir, settings string) *config.Config {
	opts, err := yaml.Load("master", value.Text{S: settings})
	require.NoError(t, err)
	cfg, err := config.FromDict(config.Server, dir, opts.(*value.Dict))
	require.NoError(t, err)
	return cfg
}

func TestUnfitSettingsAreNamed(t *testing.T) {
	for settings, cause := range map[string]string{
		"identity_certificate: lost":   "eu-west-1 does not need",
		"external_id: word":            "only for role_arn",
		"bootstrap: cloud":             "user-data or ssh",
		"bootstrap: ssh":               "needs key_file",
		"name: web":                    "the same for every instance",
		"name: a/$instance-id":         "may hold only",
		"name: '${open-$instance-id'":  "may hold only",
		"sls: a, orchestrate: b":       "not both",
		"sls: a, configure: false":     "would run",
		"heartbeat: 0":                 "at least 1",
		"drian: a":                     "'drain'",
		"install: {bindir: /usr/sbin}": "'bin_dir'",

		"bootstrap: ssh, ssh: {key_file: key, address: public_ip}": "needs known_hosts",
	} {
		err := CheckSettings(configOf(t, t.TempDir(), "autoscale: [{groups: web, region: eu-west-1, "+settings+"}]"))
		assert.ErrorContains(t, err, cause, settings)
	}
}

func TestOnlyANewRegionNeedsACertificate(t *testing.T) {
	settings, err := readRules(configOf(t, t.TempDir(), "autoscale: [{groups: web, region: eu-west-1}]"))
	require.NoError(t, err)
	assert.Len(t, settings.certificates["eu-west-1"], 1)
	assert.ErrorContains(t, CheckSettings(configOf(t, t.TempDir(), "autoscale: [{groups: web, region: eu-west-9}]")),
		"AWS public certificates")
}

func TestNames(t *testing.T) {
	instance := awsapi.Instance{ID: "i-0abc1234", Tags: []awsapi.Tag{
		{Key: "environment", Value: "live"}, {Key: "a-tag", Value: "x.y"}, {Key: "spaced", Value: "a b"},
		{Key: "glob", Value: "*"}, {Key: "dash", Value: "-rf"}, {
			Key: "long", Value: strings.Repeat("x", 250),
		}, {Key: awsapi.GroupTag, Value: "web"},
	}}
	for text, want := range map[template]string{
		"$environment-$instance-id":                   "live-i-0abc1234",
		"${a-tag}_${instance-id}.internal":            "x.y_i-0abc1234.internal",
		"${aws:autoscaling:groupName}-$instance-id-a": "web-i-0abc1234-a",
	} {
		name, err := text.fill(instance)
		require.NoError(t, err)
		assert.Equal(t, want, name)
	}
	for _, tag := range []template{"$missing", "$spaced", "$glob", "$dash", "$long"} {
		_, err := (tag + "-$instance-id").fill(instance)
		assert.Error(t, err, tag)
	}
	for agent, holds := range map[string]bool{
		"i-0abc1234": true, "web-i-0abc1234.internal": true, "i-0abc12345": false, "ami-0abc1234": false,
	} {
		assert.Equal(t, holds, holdsID(agent, instance.ID), agent)
	}
}

func TestHostKeys(t *testing.T) {
	newKey := func() ssh.PublicKey {
		public, _, err := ed25519.GenerateKey(nil)
		require.NoError(t, err)
		key, err := ssh.NewPublicKey(public)
		require.NoError(t, err)
		return key
	}
	own, other, l := newKey(), newKey(), &login{}
	check := func(key ssh.PublicKey, kept string) error {
		return l.checkHostKey("127.0.0.1:22", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 22}, key, kept)
	}
	assert.NoError(t, check(own, ""))
	assert.NoError(t, check(own, ssh.FingerprintSHA256(own)))
	assert.ErrorContains(t, check(other, ssh.FingerprintSHA256(own)), "at the first login")

	l.KnownHosts = filepath.Join(t.TempDir(), "known_hosts")
	require.NoError(t, os.WriteFile(l.KnownHosts, []byte(knownhosts.Line([]string{"127.0.0.1"}, own)), 0o600))
	assert.NoError(t, check(own, ""))
	assert.Error(t, check(other, ""))
}

func TestAnAuthorityInKnownHostsAsksForCertificates(t *testing.T) {
	signer, err := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	require.NoError(t, err)
	authority, _, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	key, err := ssh.NewPublicKey(authority)
	require.NoError(t, err)
	l := &login{key: signer, sshSettings: sshSettings{KnownHosts: filepath.Join(t.TempDir(), "known_hosts")}}
	text := "# Hosts\n@cert-authority " + knownhosts.Line([]string{"127.0.*"}, key)
	require.NoError(t, os.WriteFile(l.KnownHosts, []byte(text), 0o600))
	algorithms, err := l.knownAlgorithms("127.0.0.1:22", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 22})
	require.NoError(t, err)
	assert.Contains(t, algorithms, ssh.CertAlgoECDSA256v01)
	assert.NotContains(t, algorithms, ssh.KeyAlgoED25519)
}
