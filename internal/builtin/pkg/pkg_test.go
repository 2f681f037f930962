package pkg

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestYumFoldsLongRows(t *testing.T) {
	listing := "Installed Packages\nbash.x86_64   4.2.46-34.el7   @base\nAvailable Packages\n" +
		"bash.x86_64   4.2.46-35.el7_9   updates\na-very-long-package-name.noarch\n              1:2.0-1.el7   base\nglibc.i686  2.17-1  base\n"
	assert.Equal(t, map[string]offer{
		"bash":                     {"4.2.46-35.el7_9", []string{"4.2.46-34.el7", "4.2.46-35.el7_9"}},
		"a-very-long-package-name": {"1:2.0-1.el7", []string{"1:2.0-1.el7"}},
		"glibc.i686":               {"2.17-1", []string{"2.17-1"}},
	}, dnf{arch: "x86_64"}.parseList(listing))
}

func TestLocksOfYumAndDnf(t *testing.T) {
	listing := "0:old-tool-1.0-1.el7.*\nnew-tool-2:1.0-1.el9.*\n# Added by 'versionlock add' command\nPackage name: newest\nevr = 1.0-1\n"
	assert.Equal(t, []string{"new-tool", "newest", "old-tool"}, sortedKeys(parseLocks(listing)))
}

func TestALockThatIsNeverReleasedIsNamed(t *testing.T) {
	_, err := runner{time.Millisecond}.output(t.Context(), "sh", "-c", "echo 'E: Could not get lock. It is held by process 7' >&2; exit 100")
	require.ErrorContains(t, err, "pkg_lock_timeout")
	require.ErrorContains(t, err, "held by process 7")
}
