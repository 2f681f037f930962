package examples

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/testkit/testdb"
)

// No containers run here: each service's command and health check run on its own config, moved to scratch paths.
func TestTheComposeFilesConfigAndCommands(t *testing.T) {
	t.Parallel()
	compose, f, apiPort := readYAML(t, "docker-compose.yml"), harness.New(t, harness.Spec{}), harness.FreePort(t)
	database := testdb.New(t)
	command := func(service string, words ...string) *exec.Cmd {
		cmd := harness.Command(t, "brine", words...)
		cmd.Env = append(cmd.Env, "BRINE_CONFIG_DIR="+f.Path(service), "DATABASE_URL="+database)
		return cmd
	}
	listed := func(service, key string) []string {
		found, ok := value.Traverse(compose, "services:"+service+":"+key, "")
		require.True(t, ok, key)
		return value.Strings(found)
	}
	for _, service := range []string{"server", "web1", "web2"} {
		moved := strings.NewReplacer("/srv", harness.Repo(t, "examples/quickstart"), "/var/lib/brine", f.Path(service),
			"port: 8000", fmt.Sprintf("port: %d\n  host: 127.0.0.1", apiPort), "master: server", "master: 127.0.0.1")
		for _, volume := range listed(service, "volumes") {
			if parts := strings.Split(volume, ":"); strings.HasPrefix(parts[1], "/etc/brine/") {
				f.Write(service+strings.TrimPrefix(parts[1], "/etc/brine"),
					moved.Replace(readRepo(t, parts[0]))+fmt.Sprintf(
						"id: %s\nroot_dir: $ROOT/%[1]s\ninterface: 127.0.0.1\nret_port: %[2]d\nmaster_port: %[2]d\n",
						service, f.AgentPort))
			}
		}
		t.Cleanup(harness.Spawn(t, command(service, listed(service, "command")...)).Stop)
		var checked harness.Result
		harness.Until(t, service+" is healthy", func() bool {
			checked = harness.Spawn(t, command(service, listed(service, "healthcheck:test")[2:]...)).Wait()
			// The tests' Postgres runs without fsync, which is rightly a fault.
			return checked.Code == 0 ||
				strings.Count(checked.Stdout, "fault") == 1 && strings.Contains(checked.Stdout, "turn on fsync")
		})
	}
	deployed := harness.Spawn(t, command("server", "hook", "deploy/web", `{"version": "1.0.0"}`, "--wait")).Wait()
	assert.Zero(t, deployed.Code, deployed.Stdout+deployed.Stderr)
	assert.Contains(t, f.Read("web2/scratch/site/index.html"), "Version 1.0.0, served by web2")
}
