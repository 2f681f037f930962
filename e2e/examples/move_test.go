package examples

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

// A top file that lists brine.agent has the agent apply it too. Here brine also stands in for the Salt minion.
func TestAnAgentThatAppliesItsOwnInstallationKeepsSaltsSettings(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	require.NoError(t, os.CopyFS(root+"/tree", os.DirFS(harness.Repo(t, "examples/move-from-salt"))))
	for path, text := range map[string]string{
		"tree/brine/files/brine-toy": "a binary",
		"etc/salt/minion": "{id: web1, grains: {cpuarch: toy}, root_dir: " + root + ", file_roots: {base: [" + root +
			"/tree]}}",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(root+"/"+path), 0o755))
		require.NoError(t, os.WriteFile(root+"/"+path, []byte(text), 0o600))
	}
	apply := func(config string) string {
		run := harness.Spawn(t, harness.Command(t, "brine", "call", "--local", "-c", root+config, "state.apply",
			"brine.agent", "pillar={brine: {service: False, root: "+root+"}}")).Wait()
		require.Zero(t, run.Code, run.Stdout+run.Stderr)
		return run.Stdout
	}
	require.Contains(t, apply("/etc/salt"), "changed=4")
	require.NotContains(t, apply("/etc/brine"), "changed=")
}
