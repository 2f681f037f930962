package move

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

type Map = harness.Map

func commit(t *testing.T, repo, branch string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(repo, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(repo, name), []byte(text), 0o644))
	}
	for _, args := range [][]string{
		{"init", "-q"}, {"checkout", "-qB", branch}, {"add", "-A"}, {"commit", "-qm", "change"},
	} {
		runGit(t, repo, args...)
	}
}

func runGit(t *testing.T, repo string, args ...string) {
	t.Helper()
	printed, err := exec.Command("git", append([]string{
		"-C", repo, "-c", "user.name=t", "-c", "user.email=t@example.com",
	}, args...)...).CombinedOutput()
	require.NoError(t, err, "%s", printed)
}

func TestTreesFromGit(t *testing.T) {
	t.Parallel()
	const token = "s3cret-token"
	repo := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(repo, "states"), 0o755))
	require.NoError(t, os.Symlink("/etc/passwd", filepath.Join(repo, "states/outside")))
	commit(t, repo, "dev", map[string]string{"states/version": "dev"})
	commit(t, repo, "master", map[string]string{
		"states/version": "1", "pillar/top.sls": "base: {'*': [app]}", "pillar/app.sls": "release: one",
		"states/slow.sls": `{% do salt['cmd.shell']('cd ' ~ grains.scratch ~ '; echo begun >begun; until [ -e go ]; do sleep 0.1; done') %}
{{ grains.scratch }}/seen: {file.managed: [{source: 'salt://app/version'}]}`,
	})
	var revoked atomic.Bool
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	backend := &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + repo, "GIT_HTTP_EXPORT_ALL=1"},
	}
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != token || revoked.Load() {
			w.Header().Set("WWW-Authenticate", "Basic realm=git")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer remote.Close()
	url := "http://ci:" + token + "@" + remote.Listener.Addr().String() + "/.git"
	fleet := harness.Start(t, harness.Spec{Agents: map[string]Map{"web": nil}, Server: Map{
		"fileserver_backend": []string{"roots", "git"},
		"gitfs_remotes":      []Map{{url: []Map{{"root": "states"}, {"mountpoint": "salt://app"}}}},
		"ext_pillar":         []Map{{"git": []Map{{"master " + url: []Map{{"root": "pillar"}}}}}},
	}})
	read := func(path string) any { return fleet.Local("web", "cp.get_file_str", "salt://app/"+path)["web"] }

	assert.Equal(t, []any{"base", "dev"}, fleet.Runner("fileserver.envs", nil))
	assert.Equal(t, []any{"app/slow.sls", "app/version"}, fleet.Runner("fileserver.file_list", nil))
	assert.Equal(t, "dev", read("version?saltenv=dev"))
	assert.Equal(t, false, read("outside"))
	assert.Equal(t, Map{"release": "one"}, fleet.Local("web", "pillar.items")["web"])

	slow := fleet.SpawnCLI("salt", "web", "state.apply", "app.slow")
	fleet.AwaitFile("scratch/web/begun", "begun")
	commit(t, repo, "master", map[string]string{"states/version": "2", "pillar/app.sls": "release: two"})
	assert.Equal(t, true, fleet.Runner("fileserver.update", nil))
	assert.Equal(t, "2", read("version"))

	// The server that finishes the job has only the database to tell it of the job's commit.
	revoked.Store(true)
	assert.NotContains(t, fleet.Server.Stderr(), token)
	fleet.CrashServer()
	fleet.StartServer()
	fleet.Write("scratch/web/go", "")
	fleet.AwaitFile("scratch/web/seen", "1")
	slow.Kill()

	update := fleet.CLI("salt-run", "fileserver.update")
	assert.NotZero(t, update.Code)
	assert.Contains(t, update.Stdout+update.Stderr, remote.URL+"/.git cannot be fetched")
	assert.NotContains(t, update.Stdout+update.Stderr+fleet.Server.Stderr(), token)
	assert.Equal(t, "2", read("version"))
	assert.Equal(t, Map{"release": "two"}, fleet.Local("web", "pillar.items")["web"])
}

func TestEntriesWithOneURLUseTheirOwnCredentials(t *testing.T) {
	t.Parallel()
	repos := map[string]string{"ann": t.TempDir(), "bob": t.TempDir()}
	for user, repo := range repos {
		commit(t, repo, "master", map[string]string{"owner": user})
	}
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		if password != user+"-s3cret" {
			w.Header().Set("WWW-Authenticate", "Basic realm=git")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		env := []string{"GIT_PROJECT_ROOT=" + repos[user], "GIT_HTTP_EXPORT_ALL=1"}
		(&cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: env}).ServeHTTP(w, r)
	}))
	defer remote.Close()
	entry := func(user string) Map {
		return Map{remote.URL + "/.git": []Map{
			{"user": user}, {"password": user + "-s3cret"}, {"insecure_auth": true}, {"mountpoint": "salt://" + user},
		}}
	}
	fleet := harness.Start(t, harness.Spec{Agents: map[string]Map{"web": nil}, Server: Map{
		"fileserver_backend": []string{"git"}, "gitfs_remotes": []Map{entry("ann"), entry("bob")},
	}})
	for user := range repos {
		assert.Equal(t, user, fleet.Local("web", "cp.get_file_str", "salt://"+user+"/owner")["web"])
	}
}
