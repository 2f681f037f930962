package move

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

func TestTheCacheDoesNotGrowWithReleases(t *testing.T) {
	t.Parallel()
	fleet := harness.Start(t, harness.Spec{Agents: map[string]Map{"web": nil}})
	cachedAs := fleet.Local("web", "cp.cache_dest", "salt://app.jar")["web"].(string)
	cache := filepath.Join(cachedAs, "../../..")
	copies := func() (count int) {
		require.NoError(t, filepath.WalkDir(cache, func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "app.jar" {
				count++
			}
			return err
		}))
		return count
	}
	dest := filepath.Join(t.TempDir(), "app.jar")
	release := func(version, keep string) {
		fleet.Write("salt/app.jar", version)
		run := fleet.CLI("salt", "web", "state.single", "file.managed", dest, "source=salt://app.jar", "keep_source="+keep)
		require.Zero(t, run.Code, run.Stdout)
		deployed, err := os.ReadFile(dest)
		require.NoError(t, err)
		require.Equal(t, version, string(deployed))
	}
	for version := range 4 {
		release("version "+strconv.Itoa(version), "True")
	}
	assert.Equal(t, 2, copies(), "the current version, and the one that a job under way may hold")
	require.Zero(t, fleet.CLI("salt", "web", "state.single", "file.not_cached", "salt://app.jar").Code)
	assert.Zero(t, copies())
	release("last", "False")
	release("last", "False")
	assert.Zero(t, copies())
}
