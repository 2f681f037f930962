package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

func TestDevShowsADeployAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	scratch := t.TempDir()
	cmd := harness.Command(t, "brine", "dev", harness.Repo(t, "examples/quickstart"), "--port",
		strconv.Itoa(harness.FreePort(t)), "--hook", "deploy/web", "--data", `{"version": "1.0.0"}`)
	cmd.Env = append(cmd.Env, "TMPDIR="+scratch, "DATABASE_URL=postgres:///never_used?host=/nonexistent")
	dev := harness.Spawn(t, cmd)
	awaitRuns := func(count int) {
		harness.Until(t, "the state runs are shown", func() bool {
			require.False(t, dev.Ended(), dev.Stderr())
			return strings.Count(dev.Stdout(), "Total states run") == count
		})
	}
	printed := func(label string) string {
		return regexp.MustCompile(`(?m)^  ` + label + ` +(.*)$`).FindStringSubmatch(dev.Stdout())[1]
	}

	awaitRuns(2)
	assert.Contains(t, dev.Stdout(), "web1 serves version 1.0.0")
	assert.Equal(t, 2, strings.Count(dev.Stdout(), "Succeeded: 2 (changed=2)"))

	open := func() string {
		cookies := filepath.Join(t.TempDir(), "cookies")
		page, err := exec.Command("curl", "-sL", "--noproxy", "*", "-c", cookies, printed("Dashboard")).Output()
		require.NoError(t, err)
		return string(page)
	}
	assert.Contains(t, open(), "<h1>Overview</h1>")
	assert.Contains(t, open(), "That login was refused", "the link works once, and the webhook's token outlives it")

	require.NoError(t, exec.Command("sh", "-c",
		strings.Replace(printed("Webhook"), "1.0.0", "2.0.0", 1)+" --noproxy '*'").Run())
	awaitRuns(4)
	assert.Contains(t, dev.Stdout(), "web2 serves version 2.0.0")

	pings, err := exec.Command("sh", "-c", printed("Commands")).Output()
	require.NoError(t, err)
	assert.Equal(t, 3, strings.Count(string(pings), "True"))

	pidFiles, err := filepath.Glob(scratch + "/*/var/lib/brine/postgres/cluster/data/postmaster.pid")
	require.NoError(t, err)
	require.Len(t, pidFiles, 1)
	text, err := os.ReadFile(pidFiles[0])
	require.NoError(t, err)
	postgres, err := strconv.Atoi(strings.Fields(string(text))[0])
	require.NoError(t, err)

	// Ctrl-C goes to the whole process group.
	require.NoError(t, syscall.Kill(-dev.PID(), syscall.SIGINT))
	done := dev.Wait()
	assert.Zero(t, done.Code)
	assert.Empty(t, done.Stderr)
	assert.ErrorIs(t, syscall.Kill(-dev.PID(), 0), syscall.ESRCH)
	assert.ErrorIs(t, syscall.Kill(-postgres, 0), syscall.ESRCH)
	left, err := os.ReadDir(scratch)
	require.NoError(t, err)
	assert.Empty(t, left)
}
