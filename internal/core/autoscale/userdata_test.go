package autoscale

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUserDataThatIsCutShortRunsAtTheNextBoot(t *testing.T) {
	cloud := filepath.Join(t.TempDir(), "cloud")
	part := filepath.Join(cloud, "instances/i-1/scripts/part-001")
	again := filepath.Join(cloud, "scripts/per-boot/brine-enrol")
	for _, path := range []string{part, again} {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	}
	require.NoError(t, os.WriteFile(part, []byte(asUserData("test \"$BOOT\" = 2\nexec echo enrolled\n")), 0o700))
	t.Setenv("BOOT", "1")
	require.Error(t, exec.Command("sh", part).Run())
	t.Setenv("BOOT", "2")
	printed, err := exec.Command(again).Output()
	require.NoError(t, err)
	assert.Equal(t, "enrolled\n", string(printed))
	assert.NoFileExists(t, again)
}
