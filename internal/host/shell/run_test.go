package shell_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/sys/procgroup"
)

func run(t *testing.T, command shell.Command) shell.Result {
	t.Helper()
	result, err := shell.Run(t.Context(), command)
	require.NoError(t, err)
	return result
}

func TestRunGivesOutputAndStatus(t *testing.T) {
	dir := t.TempDir()
	result := run(t, shell.Command{
		Line: `cat; pwd; umask; echo $A $LC_TIME >&2; exit 3`,
		Cwd:  dir, Env: map[string]string{"A": "b"}, Stdin: "in\n", Umask: new(0o027),
	})
	assert.Equal(t, "in\n"+dir+"\n0027\n", result.Stdout)
	assert.Equal(t, "b C\n", result.Stderr)
	assert.Equal(t, 3, result.Code)
	assert.Equal(t, -15, run(t, shell.Command{Line: "kill $$"}).Code)
	assert.Equal(t, "1\n2\n3\n", run(t, shell.Command{Line: "echo 1; echo 2 >&2; echo 3", MergeStderr: true}).Stdout)
}

func TestProgramsAreFoundOnTheCommandsOwnPath(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "greet"), []byte("#!/bin/sh\necho hi $1"), 0o700))
	assert.Equal(t, "hi a;b\n", run(t, shell.Command{Argv: []string{"greet", "a;b"}, PrependPath: dir}).Stdout)
	_, err := shell.Run(t.Context(), shell.Command{Argv: []string{"greet"}})
	assert.ErrorIs(t, err, exec.ErrNotFound)
}

func isGone(pid string) bool {
	stat, err := os.ReadFile("/proc/" + strings.TrimSpace(pid) + "/stat")
	return err != nil || strings.Contains(string(stat), ") Z ")
}

func TestTimeoutKillsTheWholeGroup(t *testing.T) {
	result, err := shell.Run(t.Context(), shell.Command{Line: "sleep 600 & echo $!; wait", Timeout: time.Second})
	require.ErrorIs(t, err, shell.ErrTimeout)
	require.NotEmpty(t, result.Stdout)
	require.Eventually(t, func() bool { return isGone(result.Stdout) }, 30*time.Second, 5*time.Millisecond)
}

func TestCancelEndsAnObservedCommand(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var seen []bool
	ctx = procgroup.WithObserver(ctx, func(int) func() {
		seen = append(seen, true)
		cancel()
		return func() { seen = append(seen, false) }
	})
	_, err := shell.Run(ctx, shell.Command{Line: "sleep 600"})
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, []bool{true, false}, seen)
}

func TestAChildLeftBehindNeitherHangsNorDies(t *testing.T) {
	result := run(t, shell.Command{Line: "sleep 600 & echo $!"})
	pid, err := strconv.Atoi(strings.TrimSpace(result.Stdout))
	require.NoError(t, err)
	assert.False(t, isGone(result.Stdout))
	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
}

func TestOutputIsBounded(t *testing.T) {
	out := run(t, shell.Command{Line: "echo first; head -c 40000000 /dev/zero; echo last"}).Stdout
	assert.Less(t, len(out), shell.MaxOutput+100)
	assert.True(t, strings.HasPrefix(out, "first\n") && strings.HasSuffix(out, "last\n") &&
		strings.Contains(out, "left out"))
}

func TestRunAs(t *testing.T) {
	_, err := shell.Run(t.Context(), shell.Command{Line: "id", RunAs: "no-such-user"})
	require.ErrorContains(t, err, "user 'no-such-user' is not available")
	result, err := shell.Run(shell.WithDefaults(t.Context(), "nobody", nil),
		shell.Command{Line: `echo $(id -un) $USER $(id -G)`, Cwd: "/"})
	if os.Geteuid() != 0 {
		require.ErrorContains(t, err, "only root")
		return
	}
	require.NoError(t, err)
	assert.Equal(t, "nobody nobody "+run(t, shell.Command{Line: "id -G nobody"}).Stdout, result.Stdout)

	closed := t.TempDir()
	require.NoError(t, os.Chmod(closed, 0o700))
	before, err := os.Getwd()
	require.NoError(t, err)
	result = run(t, shell.Command{Line: "id -un; pwd -P; ls", Cwd: closed, RunAs: "nobody"})
	assert.Equal(t, "nobody\n"+closed+"\n", result.Stdout)
	assert.Contains(t, result.Stderr, "Permission denied")
	assert.Equal(t, before+"\n", run(t, shell.Command{Line: "pwd"}).Stdout)
}

func TestSplit(t *testing.T) {
	words, err := shell.Split(`a  'b c'd "e\"\f" \  '' $x #y`)
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b cd", `e"\f`, " ", "", "$x", "#y"}, words)
	_, err = shell.Split(`a "b`)
	assert.Error(t, err)
}
