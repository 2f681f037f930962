package roots

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
)

// layout makes "folder/", "link>target", and files that hold their own names.
func layout(t *testing.T, entries ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, entry := range entries {
		name, destination, isLink := strings.Cut(entry, ">")
		require.NoError(t, os.MkdirAll(filepath.Dir(dir+"/"+name), 0o755))
		if isLink {
			require.NoError(t, os.Symlink(destination, dir+"/"+name))
		} else if !strings.HasSuffix(name, "/") {
			require.NoError(t, os.WriteFile(dir+"/"+name, []byte(name), 0o644))
		}
	}
	return dir
}

func states(t *testing.T, roots *value.Dict, settings ...any) tree.Source {
	t.Helper()
	source, err := States(value.DictOf(append(settings, "file_roots", roots)...))
	require.NoError(t, err)
	return source
}

// served returns a file's content, or "" if the tree has none.
func served(t *testing.T, source tree.Source, env, path string) string {
	t.Helper()
	file, err := source.Find(t.Context(), env, path)
	if err != nil {
		require.ErrorIs(t, err, tree.ErrNotFound)
		return ""
	}
	data, err := os.ReadFile(file.Path)
	require.NoError(t, err)
	return string(data)
}

func listed(t *testing.T, source tree.Source, prefix string) tree.Listing {
	t.Helper()
	listing, err := source.List(t.Context(), "base", prefix)
	require.NoError(t, err)
	return listing
}

func TestSeveralRoots(t *testing.T) {
	dir := layout(t, "main/app/init.sls", "main/app/empty/", "main/apple", "main/other/", "formulas/a/app/init.sls",
		"formulas/a/other/x", "formulas/.git/hidden")
	source := states(t, value.DictOf("prod", nil, "base", []string{dir + "/absent", dir + "/main", dir + "/formulas/*"}))
	envs, err := source.Envs(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"prod", "base"}, envs)
	assert.Equal(t, "main/app/init.sls", served(t, source, "base", "app/init.sls"))
	assert.Equal(t, "formulas/a/other/x", served(t, source, "base", "other/x"))
	assert.Equal(t, tree.Listing{
		Files: []string{"app/init.sls", "apple", "other/x"}, Dirs: []string{"app", "app/empty", "other"},
		EmptyDirs: []string{"app/empty"}, Symlinks: map[string]string{},
	}, listed(t, source, ""))
	assert.Equal(t, []string{"app/init.sls", "apple"}, listed(t, source, "app").Files)
	assert.Equal(t, []string{"app/empty"}, listed(t, source, "app/").Dirs)
}

func TestPathsStayInsideTheirRoot(t *testing.T) {
	dir := layout(t, "envs/base/a", "envs/dev/a", "secret")
	require.NoError(t, syscall.Mkfifo(dir+"/envs/base/pipe", 0o600))
	source := states(t, value.DictOf("__env__", dir+"/envs/__env__"))
	assert.Equal(t, "envs/dev/a", served(t, source, "dev", "x/../a"))
	for _, path := range []string{
		"../../secret", dir + "/secret", "", ".", "a/b", "a\x00", "pipe", strings.Repeat("x", 5000),
	} {
		assert.Empty(t, served(t, source, "base", path), path)
	}
	for env, path := range map[string]string{"..": "secret", ".": "dev/a", "": "dev/a", "*": "a", "dev/../..": "secret"} {
		assert.Empty(t, served(t, source, env, path), env)
	}
	assert.Empty(t, listed(t, source, "../").Files)
}

func TestSymlinks(t *testing.T) {
	dir := layout(t, "root/file", "root/alias>file", "root/loop>.", "root/dangling>absent", "root/formula>../outside",
		"outside/init.sls")
	roots := value.DictOf("base", dir+"/root")

	following := states(t, roots)
	assert.Equal(t, "outside/init.sls", served(t, following, "base", "formula/init.sls"))
	assert.Equal(t, []string{"alias", "file", "formula/init.sls"}, listed(t, following, "").Files)
	assert.Equal(t, map[string]string{"alias": "file", "loop": ".", "dangling": "absent"},
		listed(t, following, "").Symlinks)

	confined := states(t, roots, "fileserver_followsymlinks", false)
	assert.Empty(t, served(t, confined, "base", "formula/init.sls"))
	assert.Equal(t, "root/file", served(t, confined, "base", "alias"))
	assert.Equal(t, "../outside", listed(t, confined, "").Symlinks["formula"])

	ignoring := states(t, roots, "fileserver_ignoresymlinks", true)
	assert.Empty(t, served(t, ignoring, "base", "alias"))
	assert.Equal(t, []string{"file"}, listed(t, ignoring, "").Files)
}

func TestIgnoredFiles(t *testing.T) {
	source := states(t, value.DictOf("base", layout(t, ".git/config", "a/b.swp", "a/b")), "file_ignore_regex",
		`/\.git($|/)`, "file_ignore_glob", []string{"*.swp"})
	assert.Equal(t, []string{"a/b"}, listed(t, source, "").Files)
	assert.Empty(t, served(t, source, "base", ".git/config")+served(t, source, "base", "a/b.swp"))
}

func TestBadSettings(t *testing.T) {
	_, err := States(value.DictOf("file_roots", []string{"/srv/salt"}))
	require.ErrorContains(t, err, "must map environments")
	_, err = States(value.DictOf("file_ignore_regex", "("))
	require.ErrorContains(t, err, "file_ignore_regex")
}

func TestAnEditWithinOneTickChangesTheHash(t *testing.T) {
	path := layout(t, "a") + "/a"
	var cache hashCache
	info, err := os.Stat(path)
	require.NoError(t, err)
	before, err := cache.describe(path, info)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, []byte("b"), 0o644))
	after, err := cache.describe(path, info)
	require.NoError(t, err)
	assert.NotEqual(t, before.Hash, after.Hash)

	// A file that has long been still is not read again.
	info.Sys().(*syscall.Stat_t).Ctim.Sec -= 60
	_, err = cache.describe(path, info)
	require.NoError(t, err)
	require.NoError(t, os.Remove(path))
	remembered, err := cache.describe(path, info)
	require.NoError(t, err)
	assert.Equal(t, after, remembered)
}

func TestConfinedRootsFollowLinksOnlyWithin(t *testing.T) {
	dir := layout(t, "private/key", "root/real/a", "root/alias>real", "root/file>../private/key", "root/folder>../private")
	source, err := Confined(value.DictOf("base", dir+"/root"), Options{FollowSymlinks: true})
	require.NoError(t, err)
	assert.Equal(t, "root/real/a", served(t, source, "base", "alias/a"))
	assert.Empty(t, served(t, source, "base", "file"))
	assert.Empty(t, served(t, source, "base", "folder/key"))
	listing, err := source.List(t.Context(), "base", "")
	require.NoError(t, err)
	assert.Equal(t, []string{"alias/a", "real/a"}, listing.Files)
}
