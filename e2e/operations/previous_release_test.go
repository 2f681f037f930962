package operations

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

// previousRelease is the commit that users run today. It moves at each release.
const previousRelease = "016251d"

// buildPreviousRelease builds that commit, and returns the folder of its programs.
func buildPreviousRelease(t *testing.T) string {
	repo, source, programs := harness.Repo(t, "."), t.TempDir(), t.TempDir()
	if printed, err := exec.Command("git", "-C", repo, "cat-file", "-e", previousRelease).CombinedOutput(); err != nil {
		t.Skipf("this copy of the source lacks the commit %s; use a full clone: %s", previousRelease, printed)
	}
	archive, binary := filepath.Join(t.TempDir(), "source.tar"), filepath.Join(programs, "brine")
	for _, argv := range [][]string{
		{"git", "-C", repo, "archive", "-o", archive, previousRelease},
		{"tar", "-xf", archive, "-C", source},
		{"go", "build", "-C", source, "-trimpath", "-buildvcs=false", "-o", binary, "./cmd/brine"},
		{binary, "links", programs},
	} {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
		printed, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s\n%s", cmd, printed)
	}
	return programs
}

// This follows the manual's order: the server first, while the agents keep running, and then the agents.
func TestAFleetIsUpgradedFromThePreviousRelease(t *testing.T) {
	t.Parallel()
	f := harness.New(t, harness.Spec{
		Server: Map{"reactor": []Map{{"salt/netapi/hook/deploy": "salt://deploy.sls"}}},
		Files: map[string]string{
			"pillar/top.sls":   "base: {'*': [site], db1: [login]}",
			"pillar/site.sls":  "greeting: hello",
			"pillar/login.sls": "db_password: correct horse",
			"salt/page.j2":     "{{ pillar.greeting }} {{ pillar.version }}",
			"salt/site.sls":    "{{ grains.scratch }}/page: {file.managed: [source: salt://page.j2, template: jinja]}",
			"salt/deploy.sls": "deploy: {local.state.apply: [tgt: web1, " +
				"args: [mods: site, pillar: {version: {{ data.post.version | json }}}]]}",
		},
	})
	deploy := func(version string) (jid string) {
		jid = harness.Dig(f.AwaitReactions(f.Hook("deploy", Map{"version": version})), 0, "jids", 0).(string)
		assert.Equal(t, "succeeded", f.AwaitJob(jid)["Status"])
		assert.Equal(t, "hello "+version, f.Read("scratch/web1/page"))
		return jid
	}
	applyWithSecret := func() string { return fmt.Sprint(f.Local("db1", "state.apply", "site", "pillar={version: x}")) }

	f.Programs = buildPreviousRelease(t)
	f.StartServer()
	f.Join("web1", "db1")
	first := deploy("1.10")
	stored := f.Job(first)["Result"]
	spanning := harness.Dig(f.Low(Map{"client": "local_async", "tgt": "web1", "fun": "cmd.run", "arg": []string{
		"cd " + f.Root + "; echo once >> began; until [ -e go-on ]; do sleep 0.05; done; cat began",
	}}), "jid").(string)
	f.AwaitFile("began", "once")

	f.Server.Stop()
	f.Programs = ""
	f.StartServer()
	f.Write("go-on", "")
	assert.Equal(t, "once", harness.Dig(f.AwaitJob(spanning), "Result", "web1", "return"))
	for tag, state := range harness.Dig(stored, "web1", "return").(Map) {
		assert.Equal(t, state, harness.Dig(f.Job(first), "Result", "web1", "return", tag))
	}
	f.AwaitOnline("web1", "db1")
	deploy("1.20")
	f.Local("web1", "mine.send", "test.echo", "kept")
	assert.Equal(t, Map{"db1": Map{"web1": "kept"}}, f.Local("db1", "mine.get", "web1", "test.echo"))
	assert.Contains(t, applyWithSecret(), "masking secrets", "the old agent would report the secret")
	assert.NoFileExists(t, f.Path("scratch/db1/page"))

	for _, id := range []string{"web1", "db1"} {
		f.Agents[id].Stop()
		f.StartAgent(id)
	}
	f.AwaitOnline("web1", "db1")
	deploy("1.30")
	applyWithSecret()
	assert.Equal(t, "hello x", f.Read("scratch/db1/page"))
}
