package operators

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/host/hostfs"
)

// Debian's accounts nobody and daemon.
const listed, unlisted = 65534, 1

func testPublishers(t *testing.T, fleet *harness.Fleet) {
	if os.Geteuid() != 0 {
		t.Skip("only root can run a command as another user")
	}
	// They may be unable to enter the checkout.
	binary := fleet.Path("brine")
	require.NoError(t, hostfs.CopyFile(harness.Program(t, "brine"), binary,
		hostfs.Perms{Mode: hostfs.Mode{Bits: 0o755, Set: true}}))
	for _, folder := range []string{filepath.Dir(fleet.Root), fleet.Root} {
		require.NoError(t, os.Chmod(folder, 0o755))
	}
	run := func(uid uint32, sudoer, command string, words ...string) harness.Result {
		cmd := harness.Command(t, "brine", append([]string{command, "-c", fleet.Path("etc"), "--out=json"}, words...)...)
		cmd.Path, cmd.Dir, cmd.Env = binary, "/", append(cmd.Env, "SUDO_USER="+sudoer, "USER=root")
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uid, Gid: uid}
		return harness.Spawn(t, cmd).Wait()
	}
	lastUser := func() any { return dig(fleet.HTTP(http.MethodGet, "/audit?limit=1", nil).JSON, "return", 0, "user") }

	assert.Equal(t, Map{"web": "web"}, parsed(t, run(listed, "", "cmd", "web", "grains.get", "id")))
	assert.Equal(t, "nobody", lastUser())
	for _, words := range [][]string{
		{"cmd", "*", "grains.get", "id"}, {"cmd", "web", "test.ping,cmd.run", ",id"}, {"run", "salt.cmd", "test.ping"},
		{"key", "-L"}, {"cp", "web", "/etc/passwd", fleet.Path("copied")},
	} {
		refused := run(listed, "root", words[0], words[1:]...)
		assert.Equal(t, 1, refused.Code, words)
		assert.Contains(t, refused.Stderr, "not allowed", words)
	}
	jobs := run(listed, "", "run", "jobs.list_jobs").Stdout
	assert.Contains(t, jobs, `"User": "nobody"`)
	assert.NotContains(t, jobs, "cmd.run")
	assert.Contains(t, run(unlisted, "", "cmd", "web", "test.ping").Stderr, "has no entry for the user daemon")

	assert.Zero(t, run(0, "nobody", "cmd", "web", "test.ping").Code)
	assert.Equal(t, "sudo_nobody", lastUser())
	assert.Contains(t, run(0, "nobody", "cmd", "web", "cmd.run", "id").Stderr, "no rule allows")
	assert.Zero(t, run(0, "", "cmd", "web", "cmd.run", "id").Code)
}

func testBlacklist(t *testing.T, fleet *harness.Fleet) {
	const refusal = "publisher_acl_blacklist names the function disk.usage"
	assert.Contains(t, fleet.CLI("salt", "web", "test.ping,disk.usage", ",").Stderr, refusal)
	assert.Contains(t, fleet.Runner("salt.execute", Map{"arg": list{"web", "disk.usage"}}), refusal)
	assert.Contains(t, fmt.Sprint(fleet.Runner("state.orchestrate_single",
		Map{"arg": list{"salt.function", "disk.usage", "tgt=web"}})), refusal)
}
