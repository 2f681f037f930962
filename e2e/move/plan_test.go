package move

import (
	"encoding/json"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/builtin/plan"
)

var plannedTree = map[string]string{
	"salt/top.sls":   "base: {'web*': [site], db1: [quiet]}\n",
	"salt/quiet.sls": "fine: {test.nop: [{name: \"{{ salt['cmd.run']('date +%N') }}\"}]}\n",
	"salt/site.sls": `config:
  file.managed: [name: {{ grains.scratch }}/site.conf, source: 'salt://site.j2', template: jinja]
pages:
  file.recurse: [name: /srv/pages, source: 'salt://pages']
key:
  file.managed: [name: /srv/key, contents_pillar: db_password]
reload:
  cmd.run: [onchanges: [config]]
after:
  test.nop: [watch: [reload]]
`,
	"salt/site.j2":      "name={{ grains.id }}\nworkers={{ pillar.workers }}\n",
	"salt/pages/a.html": "a\n",
	"pillar/top.sls":    "base: {'*': [app]}\n",
	"pillar/app.sls":    "workers: 4\ndb_password: the-old-secret\n",
}

func TestPlans(t *testing.T) {
	t.Parallel()
	repo := t.TempDir()
	commit(t, repo, "master", plannedTree)
	fleet := harness.Start(t, harness.Spec{Agents: map[string]Map{"web1": nil, "web2": nil, "db1": nil}, Server: Map{
		"fileserver_backend": []string{"gitfs"}, "gitfs_remotes": []string{"file://" + repo}, "gitfs_root": "salt",
		"top_file_merging_strategy": "same",
		"ext_pillar":                []Map{{"git": []string{"master file://" + repo}}}, "git_pillar_root": "pillar",
	}})
	run := func(args ...string) (report plan.Report, done harness.Result) {
		t.Helper()
		done = fleet.CLI("brine", append([]string{"plan", "--out", "json"}, args...)...)
		require.NoError(t, json.Unmarshal([]byte(done.Stdout), &report), done.Stderr)
		return report, done
	}
	ofBranch := func(name string, edits map[string]string) (plan.Report, harness.Result) {
		t.Helper()
		runGit(t, repo, "checkout", "-q", "master")
		commit(t, repo, name, edits)
		return run(name)
	}
	ofFolder := func(edits map[string]string) (plan.Report, harness.Result) {
		t.Helper()
		require.NoError(t, os.RemoveAll(fleet.Path("proposed")))
		files := maps.Clone(plannedTree)
		maps.Copy(files, edits)
		for name, text := range files {
			fleet.Write("proposed/"+name, text)
		}
		return run("--tree", fleet.Path("proposed/salt"))
	}

	report, done := ofFolder(nil)
	assert.Equal(t, []string{"db1", "web1", "web2"}, report.Unchanged, done.Stdout)
	assert.Zero(t, done.Code)

	report, done = ofBranch("more", map[string]string{
		"pillar/app.sls": "workers: 8\ndb_password: the-new-secret\n", "salt/pages/b.html": "b\n",
	})
	require.Len(t, report.Groups, 1, done.Stdout)
	assert.Equal(t, 3, done.Code)
	assert.Equal(t, []string{"db1"}, report.Unchanged)
	var changes []string
	for _, change := range report.Groups[0].Changes {
		changes = append(changes, change.Kind+" "+change.ID)
	}
	assert.Equal(t, []string{"changed config", "changed pages", "changed key", "follows reload", "follows after"}, changes)
	assert.Contains(t, done.Stdout, ` name=<id>\n-workers=4\n+workers=8`)
	assert.NotContains(t, done.Stdout, "-secret")
	assert.Contains(t, fleet.CLI("brine", "plan", "more", "web1", "--out", "markdown").Stdout, "```diff\non web1\n~ config")

	const touch = "{% do salt['cmd.run']('touch RAN') %}\n"
	effect := strings.Replace(touch, "RAN", fleet.Path("ran"), 1)
	python := "#!py\ndef run():\n    open('" + fleet.Path("ran") + "', 'w')\n    return {}\n"
	for _, edits := range []map[string]string{
		{"salt/site.j2": effect}, {"salt/site.sls": effect}, {"salt/site.sls": python}, {"salt/_modules/new.py": python},
	} {
		report, done = ofFolder(edits)
		assert.Equal(t, 4, done.Code, done.Stdout)
		assert.NotContains(t, report.Unchanged, "web1")
	}
	_, done = ofBranch("acts", map[string]string{"pillar/app.sls": effect})
	assert.Equal(t, 4, done.Code, done.Stdout)
	assert.NoFileExists(t, fleet.Path("ran"))

	_, done = ofFolder(map[string]string{"salt/site.j2": "\n{{ pillar.typo }}\n"})
	assert.Equal(t, 1, done.Code)
	assert.Contains(t, done.Stdout, "site.j2:2")
	_, done = ofBranch("broken", map[string]string{"pillar/app.sls": "workers: 8\n{% if %}\n"})
	assert.Equal(t, 1, done.Code)
	assert.Contains(t, done.Stdout, "app.sls:2")
	_, done = run("no-such-branch")
	assert.Equal(t, 1, done.Code)
	assert.Contains(t, done.Stdout, "no-such-branch")

	fleet.Agents["db1"].Stop()
	report, done = run("master", "db1", "-t", "0.2")
	assert.Equal(t, 4, done.Code)
	assert.Equal(t, []plan.Group{{Agents: []string{"db1"}, Reasons: []string{"the agent is down: it did not answer"}}},
		report.Unknown)
}
