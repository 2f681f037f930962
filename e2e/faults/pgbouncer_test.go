package faults_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

// startPgBouncer returns the URL of a database through it.
func startPgBouncer(t *testing.T, db *database, settings string) string {
	dir, port := t.TempDir(), harness.FreePort(t)
	_, databasePort, err := net.SplitHostPort(newProxy(t, "unix", db.socket()).address())
	require.NoError(t, err)
	config := fmt.Sprintf("[databases]\npostgres = host=127.0.0.1 port=%s user=brine\n[pgbouncer]\n"+
		"listen_addr = 127.0.0.1\nlisten_port = %d\nunix_socket_dir =\nauth_type = any\n%s\n", databasePort, port, settings)
	if os.Geteuid() == 0 {
		config += "user = nobody\n"
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "pgbouncer.ini"), []byte(config), 0o644))
	cmd := exec.Command("/usr/sbin/pgbouncer", filepath.Join(dir, "pgbouncer.ini"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pooler := harness.Spawn(t, cmd)
	t.Cleanup(pooler.Kill)
	harness.Until(t, "PgBouncer is up", func() bool {
		require.False(t, pooler.Ended(), pooler.Stderr())
		return strings.Contains(pooler.Stderr(), "process up")
	})
	return urlThrough(fmt.Sprint("127.0.0.1:", port))
}

func TestPgBouncerServesInSessionModeAndIsNamedInAnyOther(t *testing.T) {
	t.Parallel()
	db := startDatabase(t, t.TempDir())
	for _, settings := range []string{
		"pool_mode = transaction", "pool_mode = statement",
		"pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 2",
	} {
		refused := harness.New(t, siteSpec(startPgBouncer(t, db, settings))).CLI("salt-master")
		assert.Equal(t, 1, refused.Code, settings)
		assert.Contains(t, refused.Stderr, "set PgBouncer's pool_mode to session", settings)
	}

	s := startSite(t, startPgBouncer(t, db, "pool_mode = session\nserver_login_retry = 1"))
	s.AwaitFile("log", "before")
	// The next server gets backends that the first has used.
	s.CrashServer()
	db.crash()
	s.expectRecovery()
}
