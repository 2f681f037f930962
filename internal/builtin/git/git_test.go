package git_test

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/builtin/git"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/testkit/statetest"
)

type fixture struct {
	*statetest.Bench
	origin, target string
}

func setUp(t *testing.T) fixture {
	home, work := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(home, "config"))
	write(t, filepath.Join(home, "config"), "[user]\nname=T\nemail=t@example.com\n[protocol \"file\"]\nallow=always\n")
	f := fixture{statetest.New(t, git.States(), git.Functions()), t.TempDir(), filepath.Join(work, "my app; $(x)")}
	f.Observe = statetest.Tree(t, work)
	f.git(f.origin, "init", "-b", "main")
	f.commit("one")
	return f
}

func write(t testing.TB, path, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o755))
}

func (f fixture) git(dir string, args ...string) string {
	out, err := exec.Command("git", append([]string{"-C", dir}, args...)...).CombinedOutput()
	require.NoError(f.T, err, "%s", out)
	return strings.TrimSpace(string(out))
}

func (f fixture) commit(content string) string {
	write(f.T, filepath.Join(f.origin, "file"), content)
	f.git(f.origin, "add", ".")
	f.git(f.origin, "commit", "-m", content)
	return f.git(f.origin, "rev-parse", "HEAD")
}

func (f fixture) with(more ...any) []any {
	return append([]any{"name", f.origin, "target", f.target}, more...)
}

func (f fixture) deployed() string {
	content, err := os.ReadFile(filepath.Join(f.target, "file"))
	require.NoError(f.T, err)
	return string(content)
}

func (f fixture) fails(want, function string, arguments ...any) {
	f.T.Helper()
	result := f.Apply(function, arguments...)
	assert.Equal(f.T, state.Failed, result.Verdict)
	assert.Contains(f.T, result.Comment, want)
}

func TestLatestFollowsABranch(t *testing.T) {
	f := setUp(t)
	first := f.git(f.origin, "rev-parse", "HEAD")
	assert.Equal(t, f.origin+" => "+f.target, f.Converges("git.latest", f.with()...).Changes.Get("new"))

	second := f.commit("two")
	assert.Equal(t, value.DictOf("revision", value.DictOf("old", first, "new", second)),
		f.Converges("git.latest", f.with()...).Changes)
	assert.Equal(t, "two", f.deployed())

	f.git(f.origin, "tag", "-am", "v1", "v1")
	assert.Equal(t, "{'new_tags': ['v1']}", value.Repr(f.Converges("git.latest", f.with()...).Changes))
	f.git(f.origin, "tag", "-d", "v1")
	assert.Equal(t, "{'deleted_tags': ['v1']}", value.Repr(f.Converges("git.latest", f.with()...).Changes))

	f.git(f.origin, "checkout", "-b", "next")
	f.commit("three")
	f.Converges("git.latest", f.with("rev", "next", "branch", "next")...)
	assert.Equal(t, "origin/next", f.git(f.target, "rev-parse", "--abbrev-ref", "@{upstream}"))
}

func TestLatestLosesNoWorkUnlessForced(t *testing.T) {
	f := setUp(t)
	write(t, filepath.Join(f.target, "precious"), "x")
	f.fails("force_clone", "git.latest", f.with()...)
	f.Converges("git.latest", f.with("force_clone", true)...)
	assert.NoFileExists(t, filepath.Join(f.target, "precious"))

	write(t, filepath.Join(f.target, "file"), "edited")
	assert.Contains(t, f.Apply("git.latest", f.with("force_reset", "remote-changes")...).Comment,
		"but with uncommitted changes")
	f.commit("two")
	f.fails("uncommitted changes", "git.latest", f.with()...)
	assert.Equal(t, "edited", f.deployed())
	assert.Equal(t, true, f.Converges("git.latest",
		f.with("force_reset", "remote-changes")...).Changes.Get("forced update"))

	f.git(f.origin, "reset", "--hard", "HEAD~")
	f.commit("rewritten")
	f.fails("force_fetch", "git.latest", f.with()...)
	f.fails("not a fast-forward", "git.latest", f.with("force_fetch", true)...)
	f.Converges("git.latest", f.with("force_fetch", true, "force_reset", true)...)
	assert.Equal(t, "rewritten", f.deployed())
}

func TestLatestKindsOfClone(t *testing.T) {
	f := setUp(t)
	first := f.git(f.origin, "rev-parse", "HEAD")
	f.git(f.origin, "tag", "-am", "v1", "v1")
	for name, more := range map[string][]any{
		"tag": {"rev", "v1"}, "id": {"rev", first[:10]}, "shallow tag": {"rev", "v1", "depth", 1},
	} {
		f.commit(name)
		f.target += "+"
		f.Converges("git.latest", f.with(append(more, "name", "file://"+f.origin)...)...)
		assert.Equal(t, "one", f.deployed(), name)
	}
	for _, kind := range []string{"depth", "bare", "mirror"} {
		f.target += "+"
		arguments := f.with(kind, 1, "name", "file://"+f.origin)
		f.Converges("git.latest", arguments...)
		head := f.commit(kind)
		f.Converges("git.latest", arguments...)
		assert.Equal(t, head, f.git(f.target, "rev-parse", "HEAD"), kind)
	}
}

func TestLatestSubmodules(t *testing.T) {
	library, f := setUp(t), setUp(t)
	f.git(f.origin, "submodule", "add", library.origin, "lib")
	f.commit("with a library")
	f.Converges("git.latest", f.with("submodules", true)...)
	assert.FileExists(t, filepath.Join(f.target, "lib", "file"))
}

func TestBadInput(t *testing.T) {
	f := setUp(t)
	f.fails("no revision matching 'nope'", "git.latest", f.with("rev", "nope")...)
	f.fails("begins with a dash", "git.latest", f.with("branch", "--orphan")...)
	f.fails("not an absolute path", "git.latest", f.with("target", "app")...)
	f.fails("does not appear to be a git repository", "git.latest", f.with("name", f.origin+"/nope")...)
	f.fails("'--version'", "git.latest", f.with("name", "--version")...)
	assert.Equal(t, state.Pending, f.DryRun("git.latest", f.with("user", "not-made-yet")...).Verdict)
	f.fails("user 'not-made-yet' is not available", "git.latest", f.with("user", "not-made-yet")...)
	assert.NoDirExists(t, f.target)
}

func TestALoginIsUsedAndNeverShown(t *testing.T) {
	f := setUp(t)
	program := shell.Which("git")
	backend := &cgi.Handler{
		Path: program, Args: []string{"http-backend"}, Env: []string{
			"GIT_PROJECT_ROOT=" + f.origin, "GIT_HTTP_EXPORT_ALL=1",
		},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "s3cret $x" {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	spy := t.TempDir()
	write(t, spy+"/git", "#!/bin/sh\nprintf '%s\\n' \"$*\" >> "+spy+"/log\nexec "+program+" \"$@\"\n")
	t.Setenv("PATH", spy+":"+os.Getenv("PATH"))
	t.Setenv("no_proxy", "127.0.0.1")

	refused := f.Apply("git.latest", f.with("name", strings.Replace(server.URL, "//", "//me:s3cret-old@", 1)+"/.git")...)
	assert.Contains(t, refused.Comment, "Authentication failed")
	arguments := f.with("name", strings.Replace(server.URL, "//", "//me:s3cret%20$x@", 1)+"/.git")
	cloned := f.Converges("git.latest", arguments...)
	f.commit("two")
	f.Converges("git.latest", arguments...)
	log, err := os.ReadFile(spy + "/log")
	require.NoError(t, err)
	assert.NotContains(t, refused.Comment+cloned.Comment+value.Repr(cloned.Changes)+string(log)+f.git(f.target,
		"config", "-l"), "s3cret")
}

func TestDetachedAndCloned(t *testing.T) {
	f := setUp(t)
	f.git(f.origin, "tag", "v1")
	f.git(f.origin, "branch", "old")
	f.commit("two")
	f.Converges("git.detached", f.with("rev", "v1")...)
	assert.Equal(t, "one", f.deployed())
	third := f.commit("three")
	assert.Equal(t, third, f.Converges("git.detached", f.with("rev", third[:8])...).Changes.GetDict("HEAD").Get("new"))

	f.target += "2"
	f.Converges("git.cloned", f.with()...)
	f.Converges("git.cloned", f.with("branch", "old")...)
	assert.Equal(t, "one", f.deployed())
}

func TestPresentAndConfig(t *testing.T) {
	f := setUp(t)
	assert.Equal(t, state.Pending, f.DryRun("git.config_set", "name", "a.b", "value", 1, "repo", f.target).Verdict)
	f.Converges("git.present", "name", f.target)
	set := f.Converges("git.config_set", "name", "a.b", "value", "--x y", "repo", f.target)
	assert.Equal(t, "{'a.b': {'old': None, 'new': ['--x y']}}", value.Repr(set.Changes))
	f.Converges("git.config_set", "name", "a.b", "multivar", "1,2", "repo", f.target)
	f.fails("set 'all'", "git.config_unset", "name", `a\..*`, "repo", f.target)
	assert.Equal(t, "{'a.b': ['1', '2']}",
		value.Repr(f.Converges("git.config_unset", "name", `a\..*`, "repo", f.target, "all", true).Changes))
	f.Converges("git.config_set", "name", "a.c", "value", "", "global", true)
	f.fails("does not contain a section", "git.config_set", "name", "plain", "value", 1, "global", true)
}

func TestFunctions(t *testing.T) {
	f := setUp(t)
	call := func(name string, args ...any) string {
		result, err := f.Call().Invoke("git."+name, append([]any{f.target}, args...), nil)
		require.NoError(t, err, name)
		return value.Str(result)
	}
	call("clone", f.origin)
	head := f.commit("two")
	f.git(f.origin, "tag", "v2")
	assert.Regexp(t, `^\{'updated branches': \{'main': .*'new tags': \['v2'\]\}$`, call("fetch"))
	call("pull", "--ff-only")
	assert.Equal(t, head, call("revision"))
	assert.Equal(t, "main", call("current_branch"))
	assert.Equal(t, "['v2']", call("list_tags"))
	assert.Contains(t, call("remotes"), "{'origin': {'fetch': '"+f.origin)
	write(t, filepath.Join(f.target, "file"), "edited")
	assert.Equal(t, "{'modified': ['file']}", call("status"))
	call("reset", "--hard")
	assert.Equal(t, "{}", call("status"))
}
