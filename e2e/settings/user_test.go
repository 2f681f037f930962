package settings_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

func ownerOf(t *testing.T, path string) uint32 {
	t.Helper()
	info, err := os.Lstat(path)
	require.NoError(t, err)
	return info.Sys().(*syscall.Stat_t).Uid
}

func TestAFleetMovesToItsUserAndBack(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can become another user")
	}
	t.Parallel()
	fleet := harness.Start(t, harness.Spec{
		Files: map[string]string{
			"salt/who.sls":   "id -un:\n  cmd.run\n",
			"pillar/top.sls": "base:\n  '*': [who]\n",
			"pillar/who.sls": "server: {{ salt.cmd.run('id -un') }}\n",
			"private/kept":   "",
		},
		Agents: map[string]object{"web1": nil},
	})
	require.NoError(t, os.Chmod(filepath.Dir(fleet.Root), 0o711))
	jid := harness.Dig(fleet.Low(object{"client": "local_async", "tgt": "web1", "fun": "state.apply", "arg": "who"}),
		"jid")
	fleet.AwaitJob(jid.(string))
	require.NoError(t, os.Symlink(fleet.Path("private"), fleet.Path("server/var/lib/brine/server/link")))
	require.NoError(t, os.Link(fleet.Path("private/kept"), fleet.Path("server/var/lib/brine/server/second")))
	restart := func(settings string) {
		fleet.Agents["web1"].Stop()
		fleet.Server.Stop()
		fleet.Write("etc/master.d/user.conf", settings)
		fleet.Write("agents/web1/minion.d/user.conf", settings)
		fleet.StartServer()
		fleet.StartAgent("web1")
		fleet.AwaitOnline("web1")
	}

	fleet.Write("etc/master.d/user.conf", "user: nobody\n")
	second := harness.Spawn(t, harness.Command(t, "salt-master", "-c", fleet.Path("etc"))).Wait()
	assert.Contains(t, second.Stderr, "another server is using it")
	fleet.AwaitOnline("web1")

	restart("user: nobody\n")
	assert.Equal(t, "succeeded", fleet.Job(jid.(string))["Status"], "the history came along")
	assert.Equal(t, object{"web1": "nobody"}, fleet.Local("web1", "pillar.get", "server"))
	assert.NotContains(t, fleet.Local("web1", "cmd.run", "id")["web1"], "root")
	assert.Contains(t, fleet.Call("web1", "state.apply", "who").Stdout, "nobody")
	assert.Contains(t, fleet.CLI("salt", "web1", "state.apply", "who").Stdout, "nobody")
	assert.Zero(t, fleet.CLI("brine", "backup", fleet.Path("backup")).Code)
	assert.Zero(t, ownerOf(t, fleet.Path("private/kept")), "links are not followed")
	for _, pid := range []int{fleet.Server.PID(), fleet.PostgresPID(), fleet.Agents["web1"].PID()} {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		require.NoError(t, err)
		assert.NotRegexp(t, `(?m)^(Uid|Gid|Groups):.*\b0\b`, string(status))
	}

	require.NoError(t, os.Chmod(fleet.Path("pillar"), 0o700))
	assert.Contains(t, fleet.Local("web1", "pillar.items")["web1"], "top file failed", "it is not taken for empty")
	require.NoError(t, os.Chmod(fleet.Path("salt"), 0o700))
	assert.Contains(t, fmt.Sprint(fleet.Local("web1", "cp.list_master")), "permission denied")

	restart("")
	assert.Equal(t, object{"web1": "root"}, fleet.Local("web1", "cmd.run", "id -un"))
	require.NoError(t, filepath.WalkDir(fleet.Path("agents/web1/var/lib/brine/agent"),
		func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				assert.Zero(t, ownerOf(t, path), path)
			}
			return err
		}))
}

func TestAnAgentThatCannotBeItsUserDoesNotStart(t *testing.T) {
	t.Parallel()
	fleet := harness.New(t, harness.Spec{Agents: map[string]object{"web1": {"user": "no-such-account"}}})
	fleet.StartAgent("web1")
	result := fleet.Agents["web1"].Wait()
	assert.Equal(t, 1, result.Code)
	assert.Contains(t, result.Stderr, "cannot run as the user 'no-such-account': there is no such account")
}
