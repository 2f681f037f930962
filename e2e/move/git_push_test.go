package move

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/testkit/testdb"
)

// pushRelease commits a tree whose state app writes the version of its SLS, of a file, and of the pillar.
func pushRelease(t *testing.T, repo, version string) {
	t.Helper()
	commit(t, repo, "master", map[string]string{
		"salt/app.sls": "{{ grains.scratch }}/seen: {file.managed: [source: 'salt://seen', template: jinja, context: {own: " + version + "}]}",
		"salt/seen":    "{{ own }} " + version + " {{ pillar.release }}",
		"salt/deploy.sls": `
fetch: {salt.runner: [name: fileserver.update]}
apply: {salt.state: [tgt: web, sls: app, require: [salt: fetch]]}`,
		"pillar/top.sls": "base: {'*': [app]}", "pillar/app.sls": "release: " + version,
	})
}

// servingGit has intervals so long that only an update brings a push.
func servingGit(repo string) Map {
	return Map{
		"fileserver_backend": []string{"git"}, "gitfs_remotes": []string{"file://" + repo}, "gitfs_root": "salt",
		"ext_pillar": []Map{{"git": []string{"master file://" + repo}}}, "git_pillar_root": "pillar",
		"gitfs_update_interval": 3600, "git_pillar_update_interval": 3600,
	}
}

func TestAPushHookUpdatesTheTree(t *testing.T) {
	t.Parallel()
	const secret = "hook-secret"
	repo := t.TempDir()
	pushRelease(t, repo, "1")
	settings := servingGit(repo)
	settings["webhooks"] = Map{"github": Map{"verify": "github", "secret": secret}}
	settings["reactor"] = []Map{
		{"salt/netapi/hook/github/update": []string{"$ROOT/reactor/update.sls"}},
		{"salt/netapi/hook/github/deploy": []string{"$ROOT/reactor/deploy.sls"}},
	}
	fleet := harness.Start(t, harness.Spec{Agents: map[string]Map{"web": nil}, Server: settings, Files: map[string]string{
		"reactor/update.sls": "update_fileserver:\n  runner.fileserver.update",
		"reactor/deploy.sls": "deploy: {runner.state.orchestrate: [args: [mods: deploy]]}",
	}})
	deliver := func(hook, version string) (status any) {
		body, signer := `{"ref": "refs/heads/master", "after": "`+version+`"}`, hmac.New(sha256.New, []byte(secret))
		signer.Write([]byte(body))
		reply, err := fleet.Try(http.MethodPost, "/hook/github/"+hook, body, "X-Hub-Signature-256",
			fmt.Sprintf("sha256=%x", signer.Sum(nil)))
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, reply.Status, reply.Text)
		reactions := fleet.AwaitReactions(harness.Dig(reply.JSON, "event").(string))
		require.Equal(t, "dispatched", harness.Dig(reactions, 0, "status"), reactions)
		return fleet.AwaitJob(harness.Dig(reactions, 0, "jids", 0).(string))["Status"]
	}
	apply := func() string {
		fleet.Local("web", "state.apply", "app")
		return fleet.Read("scratch/web/seen")
	}
	assert.Equal(t, "1 1 1", apply())

	pushRelease(t, repo, "2")
	assert.Equal(t, "succeeded", deliver("update", "2"))
	assert.Equal(t, "2 2 2", apply())

	pushRelease(t, repo, "3")
	assert.Equal(t, "2 2 2", apply(), "nothing has told the server of the push")
	assert.Equal(t, "succeeded", deliver("deploy", "3"))
	assert.Equal(t, "3 3 3", fleet.Read("scratch/web/seen"))

	require.NoError(t, os.RemoveAll(repo))
	fleet.Write("scratch/web/seen", "untouched")
	assert.Equal(t, "failed", deliver("deploy", "4"))
	assert.Equal(t, "untouched", fleet.Read("scratch/web/seen"), "the old commit is not deployed as if it were the push")
}

func TestTwoServersGiveAJobOneCommit(t *testing.T) {
	t.Parallel()
	repo := t.TempDir()
	pushRelease(t, repo, "1")
	spec := harness.Spec{Server: servingGit(repo)}
	spec.Server["database_url"] = testdb.New(t)
	first, second := harness.Start(t, spec), harness.Start(t, spec)
	first.Join("web")
	second.Join("db")
	seen := func() []string { return []string{first.Read("scratch/web/seen"), second.Read("scratch/db/seen")} }

	pushRelease(t, repo, "2")
	assert.Equal(t, true, first.Runner("fileserver.update", nil))
	first.Local("*", "state.apply", "app")
	assert.Equal(t, []string{"2 2 2", "2 2 2"}, seen(), "an update on one server counts for both")

	// The second server misses the job's commit, which a forced push then takes off the branch.
	second.Agents["db"].Stop()
	second.Server.Stop()
	pushRelease(t, repo, "3")
	assert.Equal(t, true, first.Runner("fileserver.update", nil))
	job := first.Low(Map{"client": "local_async", "tgt": "*", "fun": "state.apply", "arg": []string{"app"}, "ttl": 3600})
	first.AwaitFile("scratch/web/seen", "3 3 3")
	runGit(t, repo, "reset", "-q", "--hard", "HEAD~")
	pushRelease(t, repo, "4")
	assert.Equal(t, true, first.Runner("fileserver.update", nil))
	second.StartServer()
	second.StartAgent("db")
	assert.Equal(t, "succeeded", first.AwaitJob(harness.Dig(job, "jid").(string))["Status"])
	assert.Equal(t, []string{"3 3 3", "3 3 3"}, seen())

	second.Local("*", "state.apply", "app")
	assert.Equal(t, []string{"4 4 4", "4 4 4"}, seen())
}
