package config

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/glob"
)

// The file lists what Salt 3006's source, sample configs and manual name, and what 3007 and 3008 are known to add.
func TestEverySettingOfSaltHasAClass(t *testing.T) {
	listed, err := os.ReadFile("testdata/salt_settings.txt")
	require.NoError(t, err)
	names := strings.Fields(string(listed))
	require.Greater(t, len(names), 500)
	for _, name := range names {
		assert.True(t, slices.ContainsFunc(saltSettings, func(r row) bool {
			return slices.ContainsFunc(strings.Fields(r.names), func(pattern string) bool {
				return glob.Match(pattern, name)
			})
		}), name)
	}
	seen := map[string]bool{}
	for _, r := range saltSettings {
		assert.Equal(t, r.class == refused || r.class == ignored, r.advice != "", r.names)
		for name := range strings.FieldsSeq(r.names) {
			assert.False(t, seen[name], "%s has two rows", name)
			assert.False(t, r.class != meaningless && glob.IsPattern(name), "%s must be spelt out", name)
			seen[name] = true
		}
	}
}

func TestSettingsThatForbidOrDecideAreRefused(t *testing.T) {
	for role, settings := range map[Role][]string{
		Server: {
			"fileserver_backend: [roots, s3fs]", "fileserver_backend: minionfs", "external_nodes: cobbler",
			"client_acl_blacklist: {modules: [cmd.*]}", "eauth_acl_module: django",
			"gitfs_refspecs: ['+refs/heads/main:refs/remotes/origin/main']", "batch_safe_limit: 100",
			"rest_tornado: {address: 127.0.0.1}", "ssl: {cert_reqs: CERT_REQUIRED}\ntransport: tcp",
			"disable_runners: [salt]",
		},
		Agent: {
			"sudo_user: deploy", "module_executors: [sudo]", "providers: {pkg: pacmanpkg}", "master_type: func",
			"id_function: mine.id", "verify_master_pubkey_sign: True", "pass_to_ext_pillars: [site]",
			"disable_grains: [core]", "external_nodes: cobbler\nfile_client: local", "fips_mode: True",
		},
	} {
		for _, setting := range settings {
			cfg := load(t, role, map[string]string{string(role): "root_dir: " + t.TempDir() + "\n" + setting})
			name, _, _ := strings.Cut(setting, ":")
			assert.ErrorContains(t, cfg.Refusal(), cfg.mainFile()+":2: '"+name+"' cannot be honoured", setting)
		}
	}
}

func TestSettingsThatForbidNothingPassInSilence(t *testing.T) {
	for role, text := range map[Role]string{
		Server: `
user: salt
zmq_backlog: 9
open_mode: False
job_cache: True
master_job_cache: local_cache
syndic_master: masterofmasters
fileserver_backend: [gitfs, roots]
gitfs_refspecs: ['+refs/tags/*:refs/tags/*', '+refs/heads/*:refs/remotes/origin/*']
master_tops: {}
publisher_acl_blacklist: {users: [], modules: }
eauth_acl_module: ''
hgfs_remotes: [https://example.com/unused]
ssl: {cert_reqs: CERT_REQUIRED}
rest_tornado: {port: 8001}
rest_cherrypy: {port: 8000}
sudo_user: for-an-agent
my_own_whitelist: [a]
`,
		Agent: `
id: web1
id_function: mine.id
master_type: failover
master_finger: 'aa:bb'
verify_master_pubkey_sign: True
sudo_user: root
module_executors: [direct_call]
providers: {service: systemd}
modules_max_memory: -1
fips_mode: False
fileserver_backend: [s3fs]
disable_grains: [esxi]
`,
	} {
		cfg := load(t, role, map[string]string{string(role): text})
		assert.NoError(t, cfg.Refusal())
		assert.Empty(t, cfg.Warnings)
	}
}

func TestAMissingFeatureIsOnlyWarnedOf(t *testing.T) {
	cfg := load(t, Server, map[string]string{"master": "\nopen_mode: True\n"})
	assert.NoError(t, cfg.Refusal())
	assert.Equal(t, []string{
		cfg.Dir + "/master:2: 'open_mode' is not supported, and is ignored: keys are always checked",
	}, cfg.Warnings)
}

func TestLocalAloneDoesNotPassForMasterless(t *testing.T) {
	cfg := load(t, Agent, map[string]string{"minion": "local: True"})
	require.Len(t, cfg.Warnings, 1)
	assert.Contains(t, cfg.Warnings[0], "set 'file_client: local'")
	assert.Empty(t, load(t, Agent, map[string]string{"minion": "local: True\nfile_client: local"}).Warnings)
}
