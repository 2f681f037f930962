// Package testdb gives tests databases of their own, in one real Postgres per test process.
package testdb

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/store/postgres"
)

var (
	shared    = sync.OnceValues(startCluster)
	databases atomic.Int64
)

// New returns the URL of a new, empty database, which is dropped when the test ends. Child processes can use it too.
// If Postgres is not installed the test fails.
func New(t testing.TB) string {
	t.Helper()
	cluster, err := shared()
	require.NoError(t, err)
	name := fmt.Sprintf("test_%d", databases.Add(1))
	require.NoError(t, execute(cluster.URL, "CREATE DATABASE "+name))
	t.Cleanup(func() { require.NoError(t, execute(cluster.URL, "DROP DATABASE "+name+" WITH (FORCE)")) })
	address, err := url.Parse(cluster.URL)
	require.NoError(t, err)
	address.Path = "/" + name
	return address.String()
}

func execute(address, statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

func startCluster() (*postgres.Database, error) {
	dir, err := os.MkdirTemp("", "brine-testdb-")
	if err != nil {
		return nil, err
	}
	if err := removeAtExit(dir); err != nil {
		return nil, err
	}
	return postgres.Start(context.Background(), postgres.Options{Dir: dir, Disposable: true},
		slog.New(slog.DiscardHandler))
}

const cleanUp = `read -r _
pidfile="$1/cluster/data/postmaster.pid"
kill -INT "$(head -n 1 "$pidfile")"
for _ in 1 2 3 4 5 6 7 8 9 10; do [ -e "$pidfile" ] && sleep 1; done
rm -rf "$1"`

// removeAtExit leaves a shell to stop the cluster and remove it once this process has gone. Go has no hook for that,
// and a test that panics or times out runs no clean-up.
func removeAtExit(dir string) error {
	shell := exec.Command("sh", "-c", cleanUp, "sh", dir)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := shell.StdinPipe(); err != nil {
		return err
	}
	if err := shell.Start(); err != nil {
		return err
	}
	// The wait never ends. It keeps the shell's input from being closed as garbage.
	go func() { _ = shell.Wait() }()
	return nil
}
