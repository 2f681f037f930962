// Package examples runs each tree under examples/ as its README says to.
package examples

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

// trial is a running `brine dev`.
type trial struct {
	t        *testing.T
	dir, url string
	dev      *harness.Process
}

func try(t *testing.T, tree string) trial {
	t.Parallel()
	port := strconv.Itoa(harness.FreePort(t))
	cmd := harness.Command(t, "brine", "dev", tree, "--port", port)
	cmd.Env = append(cmd.Env, "TMPDIR="+t.TempDir())
	dev := harness.Spawn(t, cmd)
	t.Cleanup(dev.Stop)
	var found []string
	harness.Until(t, "brine dev is up", func() bool {
		require.False(t, dev.Ended(), dev.Stderr())
		found = regexp.MustCompile(`cmd -c (\S+) `).FindStringSubmatch(dev.Stdout())
		return found != nil
	})
	return trial{t, found[1], "http://127.0.0.1:" + port, dev}
}

func (d trial) brine(command string, args ...string) harness.Result {
	return d.in("", command, args...)
}

func (d trial) in(folder, command string, args ...string) harness.Result {
	return harness.Spawn(d.t,
		harness.Command(d.t, "brine", append([]string{command, "-c", filepath.Join(d.dir, folder)}, args...)...)).Wait()
}

func (d trial) read(path string) string {
	text, _ := os.ReadFile(filepath.Join(d.dir, path))
	return string(text)
}

func TestQuickstartByThePrintedLineWithAnAgentInBlackout(t *testing.T) {
	tree := t.TempDir()
	require.NoError(t, os.CopyFS(tree, os.DirFS(harness.Repo(t, "examples/quickstart"))))
	require.NoError(t, os.WriteFile(tree+"/pillar/top.sls", []byte("base: {'web*': [site], db1: [dark]}"), 0o644))
	require.NoError(t, os.WriteFile(tree+"/pillar/dark.sls", []byte("minion_blackout: True"), 0o644))
	d := try(t, tree)
	assert.Contains(t, d.brine("cmd", "db1", "test.ping").Stdout, "Minion in blackout mode")

	curl := regexp.MustCompile(`curl .*`).FindString(d.dev.Stdout())
	require.NoError(t, exec.Command("sh", "-c", curl+" --fail --noproxy '*'").Run())
	for _, agent := range []string{"web1", "web2"} {
		harness.Until(t, agent+" is deployed", func() bool {
			return strings.Contains(d.dev.Stdout(), agent+" serves version 1.0.0")
		})
	}
}

func TestHostsRoster(t *testing.T) {
	d := try(t, harness.Repo(t, "examples/hosts-roster"))
	for _, host := range []string{"cache1", "cache1", "it's $(odd)"} {
		assert.Zero(t, d.in("agents/web1", "call", "event.send", "roster/join", "host="+host, "address=192.0.2.10").Code)
	}
	const want = "192.0.2.10 cache1\n192.0.2.10 it's $(odd)\n"
	for _, agent := range []string{"web1", "web2", "db1"} {
		harness.Until(t, agent+" has the roster", func() bool {
			return len(d.read("scratch/"+agent+"/hosts")) == len(want)
		})
		assert.ElementsMatch(t, strings.Split(want, "\n"), strings.Split(d.read("scratch/"+agent+"/hosts"), "\n"))
	}
}

func TestAgentCallsRunner(t *testing.T) {
	d := try(t, harness.Repo(t, "examples/agent-calls-runner"))
	require.Zero(t, d.brine("run", "saltutil.sync_all").Code)
	allowed := d.brine("cmd", "web*", "state.apply", "register")
	assert.Zero(t, allowed.Code, allowed.Stdout)
	refused := d.brine("cmd", "db1", "state.apply", "register")
	assert.NotZero(t, refused.Code)
	assert.Contains(t, refused.Stdout, "peer_run setting does not let db1 call inventory.register")
	assert.ElementsMatch(t, []string{"web1", "web2"}, strings.Fields(d.read("inventory")))
}

func TestRunnerRequisites(t *testing.T) {
	d := try(t, harness.Repo(t, "examples/runner-requisites"))
	good := d.brine("run", "state.orchestrate", "orch.release", "pillar={errors: 2}")
	assert.Zero(t, good.Code, good.Stdout)
	assert.Contains(t, good.Stderr, "succeeded  promote")
	bad := d.brine("run", "state.orchestrate", "orch.release", "pillar={errors: 40}")
	assert.Equal(t, 1, bad.Code)
	assert.Contains(t, bad.Stderr, "40 errors, and the limit is 10")
	assert.Contains(t, bad.Stderr, "succeeded  roll back")
	assert.Equal(t, "False\n", d.brine("run", "canary.check", "errors=40").Stdout)
}

func TestRollingPatch(t *testing.T) {
	d := try(t, harness.Repo(t, "examples/rolling-patch"))
	done := d.brine("run", "state.orchestrate", "orch.patch", "pillar={group: web}", "lanes=True")
	assert.Zero(t, done.Code, done.Stdout)
	for agent, want := range map[string]string{
		"web1": "up to date\nrebooted\n", "web2": "up to date\nrebooted\n", "db1": "",
	} {
		assert.Equal(t, want, d.read("scratch/"+agent+"/patched"), agent)
	}
}
