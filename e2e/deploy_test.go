package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

type (
	Fleet  = harness.Fleet
	Map    = harness.Map
	Result = harness.Result
)

// quickstart is the example tree, on a fleet with the given agents.
func quickstart(t *testing.T, agents map[string]Map) *Fleet {
	fleet := harness.New(t, harness.Spec{Agents: agents})
	for _, dir := range []string{"salt", "pillar"} {
		require.NoError(t, os.CopyFS(fleet.Path(dir), os.DirFS(harness.Repo(t, "examples/quickstart/"+dir))))
	}
	reactor, err := os.ReadFile(harness.Repo(t, "examples/quickstart/master"))
	require.NoError(t, err)
	fleet.Write("etc/master.d/reactor.conf", string(reactor))
	fleet.StartServer()
	return fleet
}

func role(name string) Map { return Map{"grains": Map{"roles": []string{name}}} }

// deploy sends the quickstart's hook, and returns the job that it made once that has ended.
func deploy(t *testing.T, fleet *Fleet, version string) Map {
	reactions := fleet.AwaitReactions(fleet.Hook("deploy/web", Map{"version": version}))
	require.Len(t, reactions, 1)
	require.Equal(t, "dispatched", harness.Dig(reactions, 0, "status"), reactions)
	return fleet.AwaitJob(harness.Dig(reactions, 0, "jids", 0).(string))
}

func TestAWebhookDeploysToPollingAgents(t *testing.T) {
	t.Parallel()
	fleet := quickstart(t, map[string]Map{
		"web1": role("web"), "web2": role("web"), "web3": role("web"), "db1": role("db"),
	})
	fleet.Join("web1", "web2", "db1")
	fleet.StartAgent("web3")
	fleet.AwaitKey("web3", "minions_pre")
	reloaded := func(job Map) any {
		const reload = `cmd_|-reload the site_|-echo "web1 serves version 1.10"_|-run`
		require.Equal(t, true, harness.Dig(job, "Result", "web1", "return", reload, "result"), job)
		return harness.Dig(job, "Result", "web1", "return", reload, "changes", "stdout")
	}

	job := deploy(t, fleet, "1.10")
	assert.Equal(t, "succeeded", job["Status"])
	assert.Equal(t, Map{"web1": "returned", "web2": "returned"}, job["Statuses"])
	assert.Equal(t, "<h1>Hello from brine</h1>\n<p>Version 1.10, served by web2.</p>\n",
		fleet.Read("scratch/web2/site/index.html"))
	assert.Equal(t, "web1 serves version 1.10", reloaded(job))
	assert.NoDirExists(t, fleet.Path("scratch/db1/site"), "it is not a target")
	assert.NoDirExists(t, fleet.Path("scratch/web3/site"), "its key is not accepted")
	assert.NotNil(t, harness.Dig(fleet.HTTP(http.MethodGet, "/jobs", nil).JSON, "return", 0, job["jid"]),
		"the job is in the history")

	assert.Nil(t, reloaded(deploy(t, fleet, "1.10")), "the same version again changes nothing")

	t.Run("an agent that is not accepted gets no pillar or file", func(t *testing.T) {
		for _, call := range [][]string{{"pillar.items"}, {"cp.get_file_str", "salt://top.sls"}} {
			done := fleet.For(t).Call("web3", call...)
			assert.Equal(t, Result{Stderr: done.Stderr, Code: 1}, done)
			assert.Contains(t, done.Stderr, "accept")
		}
	})

	t.Run("a hook needs a token", func(t *testing.T) {
		reply, err := fleet.Try(http.MethodPost, "/hook/deploy/web", Map{"version": "2"})
		require.NoError(t, err)
		assert.Equal(t, http.StatusUnauthorized, reply.Status)
	})

	t.Run("a broken file is named with its line, and all keeps running", func(t *testing.T) {
		fleet := fleet.For(t)
		const reactor = "salt/reactor/deploy.sls"
		fleet.Write(reactor, strings.Replace(fleet.Read(reactor), " | default('1.0.0')", "", 1))
		reactions := fleet.AwaitReactions(fleet.Hook("deploy/web", Map{}))
		assert.Equal(t, "failed", harness.Dig(reactions, 0, "status"))
		assert.Contains(t, harness.Dig(reactions, 0, "error"), "deploy.sls:8:")

		fleet.Write("salt/web/init.sls", "a:\n  test.nop\n{{ undefined_name }}\n")
		job := deploy(t, fleet, "2")
		assert.Equal(t, "failed", job["Status"])
		assert.Contains(t, harness.Dig(job, "Result", "web1", "return", 0), "web/init.sls:3:")
		assert.Equal(t, Map{"web1": true, "web2": true, "db1": true}, fleet.Local("*", "test.ping"))
	})
}

func TestABadSettingIsNamedWithItsLine(t *testing.T) {
	t.Parallel()
	fleet := harness.New(t, harness.Spec{
		Files: map[string]string{"etc/master.d/port.conf": "# Agents connect here.\nret_port: many\n"},
	})
	done := fleet.CLI("salt-master")
	assert.Equal(t, 1, done.Code)
	assert.Contains(t, done.Stderr, "master.d/port.conf:2: 'ret_port' must be a whole number")
}
