package faults_test

import (
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/store/postgres"
)

// database is a durable Postgres, which is started again when it is killed.
type database struct {
	*pgxpool.Pool
	t       *testing.T
	running *postgres.Database
	// socketDir leads to the same folder as home, by a path that is short enough for a socket.
	home, socketDir string
}

func startDatabase(t *testing.T, dir string) *database {
	running, err := postgres.Start(t.Context(), postgres.Options{Dir: dir}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(running.Close)
	pool, err := pgxpool.New(t.Context(), running.URL)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	address, err := url.Parse(running.URL)
	require.NoError(t, err)
	return &database{pool, t, running, filepath.Join(dir, "cluster"), address.Query().Get("host")}
}

func (d *database) socket() string { return filepath.Join(d.socketDir, ".s.PGSQL.5432") }

// urlThrough names a database by the addresses that lead to it.
func urlThrough(addresses ...string) string {
	return "postgres://brine@" + strings.Join(addresses, ",") + "/postgres?sslmode=disable"
}

// until waits for a query to give true.
func (d *database) until(what, sql string, args ...any) {
	d.t.Helper()
	harness.Until(d.t, what, func() (holds bool) {
		return d.QueryRow(d.t.Context(), sql, args...).Scan(&holds) == nil && holds
	})
}

func (d *database) run(sql string) {
	d.t.Helper()
	_, err := d.Exec(d.t.Context(), sql)
	require.NoError(d.t, err)
}

// set changes a setting for all sessions, the open ones too.
func (d *database) set(name, value string) {
	d.t.Helper()
	d.run(fmt.Sprintf("ALTER SYSTEM SET %s = '%s'", name, value))
	d.run(`SELECT pg_reload_conf()`)
	d.until(name+" is set", `SELECT current_setting($1) = $2`, name, value)
}

// signal reaches the postmaster and its children.
func (d *database) signal(signal syscall.Signal) {
	text, err := os.ReadFile(filepath.Join(d.home, "data/postmaster.pid"))
	require.NoError(d.t, err)
	postmaster, _, _ := strings.Cut(string(text), "\n")
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%s/task/%[1]s/children", postmaster))
	for _, each := range append([]string{postmaster}, strings.Fields(string(children))...) {
		pid, err := strconv.Atoi(each)
		require.NoError(d.t, err)
		_ = syscall.Kill(pid, signal) // It may have just ended.
	}
}

// crash is kill -9. It returns once the next postmaster has recovered.
func (d *database) crash() {
	d.signal(syscall.SIGKILL)
	d.Reset()
	d.until("Postgres is back", `SELECT pg_backend_pid() > 0`)
}

// destroy is kill -9, with no recovery.
func (d *database) destroy() {
	d.signal(syscall.SIGKILL)
	d.Close()
	d.running.Close()
	require.NoError(d.t, os.RemoveAll(d.home))
}

// startStandby returns once no commit is acknowledged before the standby has it.
func (d *database) startStandby() *database {
	t, dir := d.t, d.t.TempDir()
	data := filepath.Join(dir, "cluster/data")
	backup, err := d.running.Tool(t.Context(), "pg_basebackup", "--pgdata", data, "--checkpoint=fast", "--no-sync")
	require.NoError(t, err)
	printed, err := backup.CombinedOutput()
	require.NoError(t, err, "%s", printed)
	toPrimary := newProxy(t, "unix", d.socket())
	source := fmt.Sprintf("primary_conninfo = '%s'\n", urlThrough(toPrimary.address()))
	require.NoError(t, os.WriteFile(filepath.Join(data, "postgresql.auto.conf"), []byte(source), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(data, "standby.signal"), nil, 0o600))
	info, err := os.Stat(d.home)
	require.NoError(t, err)
	owner := info.Sys().(*syscall.Stat_t)
	require.NoError(t, filepath.WalkDir(data, func(path string, _ fs.DirEntry, _ error) error {
		return os.Chown(path, int(owner.Uid), int(owner.Gid))
	}))

	standby := startDatabase(t, dir)
	d.set("synchronous_standby_names", "*")
	d.until("commits wait for the standby", `
		SELECT count(*) = 1 FROM pg_stat_replication WHERE sync_state = 'sync' AND state = 'streaming'`)
	var written string
	require.NoError(t, d.QueryRow(t.Context(), `SELECT pg_current_wal_flush_lsn()::text`).Scan(&written))
	standby.until("the standby has caught up", `SELECT pg_last_wal_receive_lsn() >= $1::text::pg_lsn`, written)
	return standby
}

func (d *database) promote() { d.run(`SELECT pg_promote()`) }
