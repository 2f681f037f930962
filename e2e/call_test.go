package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

func TestSaltCallWithoutAServer(t *testing.T) {
	t.Parallel()
	fleet := harness.New(t, harness.Spec{Files: map[string]string{
		"etc/minion":     "id: solo\nroot_dir: $ROOT\n",
		"salt/fails.sls": "broken:\n  test.fail_without_changes\n",
	}})
	call := func(args ...string) Result {
		return fleet.CLI("salt-call", append([]string{"--local", "--file-root", fleet.Path("salt")}, args...)...)
	}
	assert.Equal(t, Result{Stdout: "local:\n    True\n"}, call("test.ping"))
	assert.Equal(t, Result{Stdout: "local: other\n"}, call("grains.get", "id", "--id=other", "--output=txt"))
	assert.Equal(t, Result{Stdout: "\x1b[0;36mlocal\x1b[0;0m:\n    \x1b[0;1;33mTrue\x1b[0;0m\n"},
		call("--force-colour", "test.ping"))
	assert.Contains(t, call("--out=json", "test.arg_clean", "app_version=1.10").Stdout, `"app_version": "1.10"`)
	assert.Equal(t, Result{Stdout: `{"local": {"args": [1, ["a"]], "kwargs": {"n": 1.1, "v": "1.10"}}}` + "\n"},
		call("--out=json", "--out-indent=-1", "--no-parse=v", "test.arg_clean", "1", "[a]", "n=1.10", "v=1.10"))
	assert.Contains(t, call("-d", "test.ping").Stdout, "test.ping:\n")

	assert.Equal(t, Result{}, call("--out-file", fleet.Path("out"), "--out=yaml", "test.ping"))
	assert.Equal(t, "local: true\n", fleet.Read("out"))

	assert.Equal(t, 1, call("cmd.run", "sh -c 'exit 3'").Code)
	assert.Equal(t, 1, call("state.apply", "fails").Code)
	failed := call("--retcode-passthrough", "--state-output=terse", "state.apply", "fails")
	assert.Equal(t, 2, failed.Code)
	assert.Contains(t, failed.Stdout, "  Name: broken - Function: test.fail_without_changes - Result: Failed")

	for args, want := range map[string]Result{
		"test.pnig":            {Code: 255, Stderr: "'test.pnig' is not available"},
		"test.echo":            {Code: 1, Stderr: "'text' is required"},
		"--out=jsno test.ping": {Code: 2, Stderr: "'jsno' is not one of the outputters"},
		"--bogus test.ping":    {Code: 2, Stderr: "unknown flag: --bogus"},
		"":                     {Code: 2, Stderr: "the function is missing"},
	} {
		done := call(strings.Fields(args)...)
		assert.Equal(t, want.Code, done.Code, args)
		assert.Contains(t, done.Stderr, want.Stderr)
		assert.Empty(t, done.Stdout, args)
	}
}

func TestLinksReplaceSaltOnlyWhenForced(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	links := func(flags ...string) Result {
		return harness.Spawn(t, harness.Command(t, "brine", append([]string{"links", dir}, flags...)...)).Wait()
	}
	names := func() []string {
		paths, err := filepath.Glob(dir + "/*")
		require.NoError(t, err)
		return strings.Fields(strings.ReplaceAll(strings.Join(paths, " "), dir+"/", ""))
	}
	require.NoError(t, os.WriteFile(dir+"/salt-run", []byte("Salt's own"), 0o755))
	assert.Contains(t, links().Stderr, "salt-run exists and is not brine")
	assert.Equal(t, []string{"salt-run"}, names())

	assert.Equal(t, Result{}, links("--force"))
	assert.Equal(t, Result{}, links())
	assert.Equal(t, []string{"salt", "salt-call", "salt-cp", "salt-key", "salt-master", "salt-minion", "salt-run"}, names())
}
