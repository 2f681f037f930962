//go:build system

package testroot

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// newCgroup makes a control group under the test's own, which is all of the hierarchy that a root's systemd sees.
func newCgroup(t *testing.T) string {
	mounts, err := output("findmnt", "--noheadings", "--first-only", "--types", "cgroup2", "--output", "TARGET")
	require.NoError(t, err, "systemd needs a cgroup2 file system")
	memberships, err := os.ReadFile("/proc/self/cgroup")
	require.NoError(t, err)
	_, own, _ := strings.Cut("\n"+string(memberships), "\n0::")
	own, _, _ = strings.Cut(own, "\n")
	group, err := os.MkdirTemp(filepath.Join(mounts, own), "brine-test-")
	require.NoError(t, err)
	t.Cleanup(func() {
		require.Eventually(t, func() bool { return removeCgroup(group) == nil }, time.Minute, 50*time.Millisecond)
	})
	return group
}

func removeCgroup(group string) error {
	var groups []string
	err := filepath.WalkDir(group, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			groups = append(groups, path)
		}
		return err
	})
	for _, path := range slices.Backward(groups) {
		if err == nil {
			err = os.Remove(path)
		}
	}
	return err
}
