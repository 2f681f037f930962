package move

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

func makeKey(t *testing.T, path, passphrase string) (public string) {
	t.Helper()
	printed, err := exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f",
		path).CombinedOutput()
	require.NoError(t, err, "%s", printed)
	text, err := os.ReadFile(path + ".pub")
	require.NoError(t, err)
	return string(text)
}

func TestGitOverSSH(t *testing.T) {
	t.Parallel()
	const passphrase = "it's a $ecret"
	states, pillar, keys, port := t.TempDir(), t.TempDir(), t.TempDir(), harness.FreePort(t)
	commit(t, states, "master", map[string]string{"version": "1"})
	commit(t, pillar, "master", map[string]string{"top.sls": "base: {'*': [app]}", "app.sls": "release: one"})
	key := func(name string) string { return filepath.Join(keys, name) }
	write := func(name, text string) { require.NoError(t, os.WriteFile(key(name), []byte(text), 0o600)) }
	knownHost := fmt.Sprintf("[127.0.0.1]:%d %s", port, makeKey(t, key("host"), ""))
	write("known_hosts", knownHost)
	write("authorized", makeKey(t, key("plain key"), "")+makeKey(t, key("locked"), passphrase))
	address := fmt.Sprint("127.0.0.1:", port)
	sshd := harness.StartSSHD(t, address, key("host"), key("authorized"))
	login := harness.LoginName(t)
	url := "ssh://" + login + "@" + address + states
	fleet := harness.Start(t, harness.Spec{
		Agents: map[string]Map{"web": nil},
		Env: []string{"KEY_PASSPHRASE=" + passphrase, fmt.Sprintf(
			"GIT_SSH_COMMAND=ssh -F none -o IdentityAgent=none -o GlobalKnownHostsFile=none -o UserKnownHostsFile=%s -p %d",
			key("known_hosts"), port)},
		Server: Map{
			"fileserver_backend": []string{"gitfs"}, "osenv": Map{"driver": "env"},
			"gitfs_remotes": []string{url}, "gitfs_privkey": key("plain key"), "gitfs_pubkey": key("plain key.pub"),
			"ext_pillar": []Map{{"git": []Map{{"master " + login + "@127.0.0.1:" + pillar: []Map{
				{"privkey": key("locked")}, {"passphrase": "sdb://osenv/KEY_PASSPHRASE"},
			}}}}},
		},
	})
	serves := func(version, release string) {
		t.Helper()
		assert.Equal(t, version, fleet.Local("web", "cp.get_file_str", "salt://version")["web"])
		assert.Equal(t, Map{"release": release}, fleet.Local("web", "pillar.items")["web"])
	}
	serves("1", "one")

	commit(t, states, "master", map[string]string{"version": "2"})
	commit(t, pillar, "master", map[string]string{"app.sls": "release: two"})
	assert.Equal(t, true, fleet.Runner("fileserver.update", nil))
	serves("2", "two")

	updateFails := func(cause string) {
		t.Helper()
		update := fleet.CLI("salt-run", "fileserver.update")
		said := update.Stdout + update.Stderr
		assert.NotZero(t, update.Code)
		assert.Contains(t, said, url+" cannot be fetched")
		assert.Contains(t, said, cause)
		assert.NotContains(t, said+fleet.Server.Stderr(), passphrase)
		serves("2", "two")
	}
	write("known_hosts", "")
	updateFails("Host key verification failed")
	write("known_hosts", knownHost)
	write("authorized", "")
	updateFails("Permission denied (publickey)")
	sshd.Stop()
	updateFails("Connection refused")
}
