package postgres

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
)

var quiet = slog.New(slog.DiscardHandler)

func start(t *testing.T, dir string) *Database {
	database, err := Start(t.Context(), Options{Dir: dir}, quiet)
	require.NoError(t, err)
	t.Cleanup(database.Close)
	return database
}

// query returns the first value that a statement gives, as text.
func query(url, statement string) (text string, err error) {
	conn, err := pgx.Connect(context.Background(), url)
	if err != nil {
		return "", err
	}
	defer conn.Close(context.Background())
	results, err := conn.PgConn().Exec(context.Background(), statement).ReadAll()
	if err != nil {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

func answers(t *testing.T, database *Database, statement, want string) {
	t.Helper()
	got, err := query(database.URL, statement)
	require.NoError(t, err)
	require.Equal(t, want, got, statement)
}

func TestPrivatePostgres(t *testing.T) {
	// Too long for a socket, with awkward characters, and under a folder that only this user may enter.
	closed := t.TempDir()
	require.NoError(t, os.Chmod(closed, 0o700))
	dir := filepath.Join(closed, strings.Repeat("a long, name ", 10))
	files := &cluster{home: filepath.Join(dir, "cluster")}
	require.NoError(t, os.MkdirAll(filepath.Join(files.home, "data.new", "left by a killed initdb"), 0o700))

	database := start(t, dir)
	answers(t, database, "CREATE TABLE kept AS SELECT 'yes'::text; SELECT 1", "1")
	answers(t, database, "SHOW fsync", "on")
	answers(t, database, "SHOW listen_addresses", "")
	home, err := os.Stat(files.home)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o700), home.Mode().Perm())
	assert.NotZero(t, home.Sys().(*syscall.Stat_t).Uid)

	t.Run("has one server", func(t *testing.T) {
		_, err := Start(t.Context(), Options{Dir: dir}, quiet)
		assert.ErrorContains(t, err, "another server is using it")
		answers(t, database, "TABLE kept", "yes")
	})

	t.Run("is restarted after kill -9", func(t *testing.T) {
		killed, _ := files.readPIDFile()
		require.NoError(t, syscall.Kill(killed, syscall.SIGKILL))
		require.Eventually(t, func() bool {
			pid, ready := files.readPIDFile()
			return pid != killed && ready
		}, time.Minute, pollInterval)
		answers(t, database, "TABLE kept", "yes")
	})

	t.Run("stops on Close", func(t *testing.T) {
		pid, _ := files.readPIDFile()
		database.Close()
		assert.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH)
	})

	t.Run("stops one that outlived its server", func(t *testing.T) {
		earlier, err := openCluster(Options{Dir: dir})
		require.NoError(t, err)
		orphan, err := earlier.start(t.Context(), quiet)
		require.NoError(t, err)
		defer orphan.stop()
		earlier.close()
		answers(t, start(t, dir), "TABLE kept", "yes")
		<-orphan.done
	})

	t.Run("ignores a pid file that is empty or names another program", func(t *testing.T) {
		bystander := exec.Command("sleep", "600")
		if os.Geteuid() == 0 {
			owner, err := ownerFor(files.home)
			require.NoError(t, err)
			bystander.Dir, bystander.SysProcAttr = "/", &syscall.SysProcAttr{Credential: owner}
		}
		require.NoError(t, bystander.Start())
		for _, text := range []string{"", fmt.Sprintln(bystander.Process.Pid)} {
			require.NoError(t, os.WriteFile(files.pidFile(), []byte(text), 0o644))
			again := start(t, dir)
			answers(t, again, "TABLE kept", "yes")
			again.Close()
		}
		require.NoError(t, bystander.Process.Kill())
		assert.EqualError(t, bystander.Wait(), "signal: killed")
	})

	t.Run("passes on why Postgres refuses to start", func(t *testing.T) {
		require.NoError(t, os.WriteFile(filepath.Join(files.dataDir(), "postgresql.auto.conf"),
			[]byte("work_mem = lots\n"), 0o600))
		_, err := Start(t.Context(), Options{Dir: dir}, quiet)
		assert.ErrorContains(t, err, `invalid value for parameter "work_mem"`)
	})

	t.Run("leaves the data of another version alone", func(t *testing.T) {
		require.NoError(t, os.WriteFile(filepath.Join(files.dataDir(), "PG_VERSION"), []byte("99\n"), 0o600))
		_, err := Start(t.Context(), Options{Dir: dir}, quiet)
		assert.ErrorContains(t, err, "the data is from Postgres 99")
		assert.DirExists(t, filepath.Join(files.dataDir(), "base"))
	})
}

func TestSettingsChooseTheDatabase(t *testing.T) {
	open := func(settings ...any) (*Database, error) {
		cfg, err := config.FromDict(config.Server, t.TempDir(), value.DictOf(append(settings, "root_dir", t.TempDir())...))
		require.NoError(t, err)
		return Open(t.Context(), cfg, quiet)
	}
	t.Setenv("DATABASE_URL", "postgres:///from_environment")
	database, err := open()
	require.NoError(t, err)
	assert.Equal(t, "postgres:///from_environment", database.URL)
	database, err = open("database_url", "postgres:///from_settings")
	require.NoError(t, err)
	assert.Equal(t, "postgres:///from_settings", database.URL)

	t.Setenv("DATABASE_URL", "")
	_, err = open("postgres_bin_dir", t.TempDir())
	assert.ErrorContains(t, err, "does not hold working initdb and postgres programs")
}
