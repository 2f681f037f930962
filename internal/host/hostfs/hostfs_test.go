package hostfs

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRealpathFollowsDanglingLinksAndSurvivesLoops(t *testing.T) {
	dir := Realpath(t.TempDir())
	require.NoError(t, os.MkdirAll(dir+"/a/b", 0o755))
	for link, target := range map[string]string{"deep": "a/b", "dangling": "deep/../new", "loop": "loop"} {
		require.NoError(t, os.Symlink(target, dir+"/"+link))
	}
	assert.Equal(t, dir+"/a/new", Realpath(dir+"/dangling"))
	assert.Equal(t, dir+"/loop", Realpath(dir+"/loop"))
}

func TestGlobSkipsHiddenNames(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"/a/x.conf", "/a/.y.conf", "/b/x.conf"} {
		require.NoError(t, os.MkdirAll(dir+name, 0o755))
	}
	assert.Equal(t, []string{dir + "/a/x.conf", dir + "/b/x.conf"}, Glob(dir+"/*/*.conf"))
	assert.Equal(t, []string{dir + "/a/.y.conf"}, Glob(dir+"/[ab]/.*"))
}

func TestFailedSwapLeavesTheOldDirectory(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(dir+"/old/inside", 0o755))
	err := Swap(dir+"/old", true, func(temporary string) error { return CopyTree(dir+"/missing", temporary, PermsOf) })
	require.ErrorIs(t, err, os.ErrNotExist)
	assert.DirExists(t, dir+"/old/inside")
}

func TestAccountsByNameAndNumber(t *testing.T) {
	for given, want := range map[any]int{"root": 0, 0: 0, "4321": 4321, "": -1, nil: -1} {
		for range 2 {
			uid, err := UID(given)
			require.NoError(t, err)
			assert.Equal(t, want, uid, given)
		}
	}
	_, err := GID("--help")
	require.EqualError(t, err, "group --help is not available")
}
