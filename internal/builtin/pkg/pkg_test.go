package pkg

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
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
	_, err := runner{time.Millisecond}.output(t.Context(), "sh", "-c",
		"echo 'E: Could not get lock. It is held by process 7' >&2; exit 100")
	require.ErrorContains(t, err, "pkg_lock_timeout")
	require.ErrorContains(t, err, "held by process 7")
}

func TestAProposalOfYumOrDnf(t *testing.T) {
	table := "=====\n Package Arch Version Repository Size\n=====\nInstalling:\n kernel x86_64 5.14-2.el9 base 2 M\n" +
		"     replacing  old.x86_64 1.0-1\nUpdating:\n a-very-long-package-name\n           noarch 1:2.0-1 updates 5.4 k\n glibc i686 2.17-2 base 1 M\n" +
		"Removing:\n kernel x86_64 5.14-0.el9 @base 2 M\nSkipping packages with conflicts:\n(add '--best' to force):\n stuck noarch 3-1 base 1 k\n"
	assert.Equal(t, map[string]string{
		"kernel": "5.14-2.el9", "a-very-long-package-name": "1:2.0-1", "glibc.i686": "2.17-2",
	},
		dnf{arch: "x86_64"}.parseProposal(table))
}

func TestVerificationPassesOverDependenciesAndIgnoredTypes(t *testing.T) {
	listing := "Unsatisfied dependencies for app-1-1.noarch:\n\tlib is needed by /app\nS.5....T.  c /etc/app.conf\nmissing   d /usr/doc/a\n.M.......    /opt/a b\n"
	assert.Equal(t, "{'/usr/doc/a': {'missing': True, 'type': 'doc'}, '/opt/a b': {'mismatch': ['mode']}}",
		value.Repr(parseVerification(listing, []string{"config"})))
}

func TestSettingsAreDividedButListsAreNot(t *testing.T) {
	assert.Equal(t, []string{"best=1", "exclude=a,b", "c=2"}, splitSettings([]string{"best=1,exclude=a,b", "c=2"}))
}
