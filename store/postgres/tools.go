package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/brine-sh/brine/internal/data/config"
)

// ErrInUse means that a running server has the private Postgres.
var ErrInUse = errors.New("another server is using it")

// Reach is Open for a tool that may run beside the server: it joins a private Postgres that the server runs.
func Reach(ctx context.Context, cfg *config.Config, log *slog.Logger) (*Database, error) {
	database, err := Open(ctx, cfg, log)
	if !errors.Is(err, ErrInUse) {
		return database, err
	}
	c := &cluster{Options: Options{Dir: cfg.DatabaseDir()}, home: filepath.Join(cfg.DatabaseDir(), homeName)}
	major, err := c.dataVersion()
	if err != nil {
		return nil, err
	}
	if c.binaries, err = findBinaries(cfg.Opts.GetString("postgres_bin_dir"), major); err != nil {
		return nil, err
	}
	if err := c.nameHome(); err != nil {
		return nil, err
	}
	return &Database{URL: c.url(), Private: true, binDir: c.binaries.dir, stop: c.close}, nil
}

// Tool prepares pg_dump or pg_restore for this database. The password goes by the environment, out of others' sight.
func (d *Database) Tool(ctx context.Context, name string, args ...string) (*exec.Cmd, error) {
	program := filepath.Join(d.binDir, name)
	if d.binDir == "" {
		newest, _ := findBinaries("", 0)
		// A host with only the client programs has them on its PATH.
		program = filepath.Join(newest.dir, name)
	}
	program, err := exec.LookPath(program)
	if err != nil {
		return nil, fmt.Errorf("%s is not installed: run `%s`", name, installCommand())
	}
	parsed, err := pgconn.ParseConfig(d.URL)
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, program,
		append([]string{"--no-password", "--dbname", forLibpq(d.URL)}, args...)...)
	command.Env = append(os.Environ(), "PGPASSWORD="+parsed.Password)
	return command, nil
}

// forLibpq drops the password, and the settings that only pgx knows.
func forLibpq(address string) string {
	private := regexp.MustCompile(`(^|[\s&])(password|pool_\w+)\s*=\s*('(\\.|[^'])*'|[^\s&]*)`)
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme == "" {
		return private.ReplaceAllString(address, "")
	}
	if parsed.User != nil {
		parsed.User = url.User(parsed.User.Username())
	}
	parsed.RawQuery = regexp.MustCompile(`^&`).ReplaceAllString(private.ReplaceAllString(parsed.RawQuery, ""), "")
	return parsed.String()
}
