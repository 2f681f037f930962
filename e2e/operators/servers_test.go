package operators

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/testkit/testdb"
)

func TestFilesWithTwoServers(t *testing.T) {
	t.Parallel()
	spec := harness.Spec{
		Server: Map{"database_url": testdb.New(t), "file_recv": true}, Agents: map[string]Map{},
		Files: map[string]string{"motd": "hello"},
	}
	polled, other := harness.New(t, spec), harness.New(t, spec)
	spec.Agents["web"] = Map{"master": list{
		fmt.Sprint("127.0.0.1:", polled.AgentPort), fmt.Sprint("127.0.0.1:", other.AgentPort),
	}}
	polled.StartServer()
	other.StartServer()
	polled.Join("web", "db")

	copied := other.CLI("salt-cp", "--out=json", "*", other.Path("motd"), polled.Path("copied"))
	assert.Equal(t, 1, copied.Code)
	assert.Equal(t, Map{polled.Path("copied"): true}, dig(parsed(t, copied), "web"))
	assert.Contains(t, dig(parsed(t, copied), "db"), "it ran against another server")

	assert.Equal(t, Map{"web": false}, other.Local("web", "cp.push", polled.Path("motd")))
	assert.Contains(t, polled.Server.Stderr(), "all servers must have file_recv and share the folder")

	const folder = "server/var/cache/brine/server/minions"
	other.Server.Stop()
	require.NoError(t, os.RemoveAll(other.Path(folder)))
	require.NoError(t, os.Symlink(polled.Path(folder), other.Path(folder)))
	other.StartServer()
	assert.Equal(t, Map{"web": true}, other.Local("web", "cp.push", polled.Path("motd"), "upload_path=motd"))
	assert.Equal(t, "hello", other.Read(pushed+"/motd"))
}
