package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

func awaitHook(t *testing.T, fleet *Fleet, status int) {
	harness.Until(t, "a hook gets "+http.StatusText(status), func() bool {
		got := fleet.HTTP(http.MethodPost, "/hook/probe", nil).Status
		require.Contains(t, []int{http.StatusOK, http.StatusServiceUnavailable}, got)
		return got == status
	})
}

func TestNothingIsLostWhenTheServerOrItsPostgresIsKilled(t *testing.T) {
	t.Parallel()
	whole := quickstart(t, map[string]Map{"web1": role("web")})
	whole.Join("web1")
	killPostgres := func(t *testing.T, fleet *Fleet) {
		require.NoError(t, syscall.Kill(fleet.PostgresPID(), syscall.SIGKILL))
	}
	for _, crash := range []struct {
		name  string
		cause func(*testing.T, *Fleet)
	}{
		{"server", func(_ *testing.T, fleet *Fleet) { fleet.CrashServer() }},
		{"postgres", func(t *testing.T, fleet *Fleet) {
			killed := fleet.PostgresPID()
			killPostgres(t, fleet)
			harness.Until(t, "Postgres is started again", func() bool { return fleet.PostgresPID() != killed })
			awaitHook(t, fleet, http.StatusOK)
		}},
		{"both", func(t *testing.T, fleet *Fleet) {
			fleet.Server.Signal(syscall.SIGSTOP)
			killPostgres(t, fleet)
			fleet.CrashServer()
		}},
		{"outage", func(t *testing.T, fleet *Fleet) {
			// Postgres refuses to start while its settings are wrong.
			const settings = "server/var/lib/brine/postgres/cluster/data/postgresql.auto.conf"
			fleet.Write(settings, "work_mem = lots\n")
			killPostgres(t, fleet)
			awaitHook(t, fleet, http.StatusServiceUnavailable)
			harness.Until(t, "the log says why", func() bool { return strings.Contains(fleet.Server.Stderr(), "work_mem") })
			fleet.Write(settings, "")
			awaitHook(t, fleet, http.StatusOK)
		}},
	} {
		t.Run(crash.name, func(t *testing.T) {
			fleet := whole.For(t)
			acknowledged := fleet.Hook("deploy/web", Map{"version": "before-" + crash.name})
			crash.cause(t, fleet)
			assert.Len(t, harness.Dig(fleet.AwaitReactions(acknowledged), 0, "jids"), 1)
			fleet.AwaitFile("scratch/web1/site/index.html", "before-"+crash.name)
			assert.Equal(t, "succeeded", deploy(t, fleet, "after-"+crash.name)["Status"])
		})
	}

	postgres := whole.PostgresPID()
	whole.Server.Stop()
	assert.Zero(t, whole.Server.Wait().Code)
	assert.False(t, harness.IsAlive(postgres), "Postgres stops with the server")
}

func TestAnOrdinaryUserRunsAServerUnderALongRootDir(t *testing.T) {
	t.Parallel()
	const nobody = 65534
	fleet := harness.New(t, harness.Spec{Server: Map{"root_dir": "$ROOT/" + strings.Repeat("long", 40)}})
	cmd := harness.Command(t, "brine", "server", "-c", fleet.Path("etc"))
	if os.Geteuid() == 0 {
		// The checkout may lie where only root can reach it.
		binary, err := os.ReadFile(cmd.Path)
		require.NoError(t, err)
		cmd.Path, cmd.Dir = fleet.Path("brine"), fleet.Root
		require.NoError(t, os.WriteFile(cmd.Path, binary, 0o755))
		require.NoError(t, os.Chmod(filepath.Dir(fleet.Root), 0o755))
		require.NoError(t, os.Chown(fleet.Root, nobody, nobody))
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	fleet.Server = harness.Spawn(t, cmd)
	fleet.AwaitLogin()
	fleet.Join("web1")
	assert.Equal(t, Result{Stdout: "web1:\n    True\n"}, fleet.CLI("salt", "*", "test.ping"))

	second := fleet.CLI("salt-master")
	assert.Equal(t, 1, second.Code)
	assert.Equal(t, Result{Stdout: "web1:\n    True\n"}, fleet.CLI("salt", "*", "test.ping"),
		"a second server does the first no harm")
}
