// Package postgres finds the server's database: the one that the settings name, or else a private one, run from the
// installed binaries.
package postgres

import (
	"cmp"
	"context"
	"log/slog"
	"os"

	"github.com/brine-sh/brine/internal/data/config"
)

// Database is a Postgres to connect to.
type Database struct {
	// URL is for pgx. It may hold a password.
	URL string

	// Private says that brine runs it.
	Private bool

	binDir string
	stop   func()
}

// Settings say which Postgres to use.
type Settings struct {
	_ struct{} `topic:"database" by:"server"`

	URL    string `arg:"database_url" unset:"DATABASE_URL, or else a private Postgres" help:"A Postgres (13 or later) of your own, such as postgres://brine@db.example.com/brine. Several servers can share it. Each uses up to 11 connections, 8 of which pool_max_conns in the URL changes."`
	BinDir string `arg:"postgres_bin_dir" unset:"the newest that is installed" help:"The folder with initdb, postgres and pg_dump."`
}

// Open returns the database that database_url or DATABASE_URL names, without connecting to it. With neither, it starts
// the private one and returns once that takes connections. ctx bounds only the start.
func Open(ctx context.Context, cfg *config.Config, log *slog.Logger) (*Database, error) {
	given, err := config.Read[Settings](cfg)
	if err != nil {
		return nil, err
	}
	if url := cmp.Or(given.URL, os.Getenv("DATABASE_URL")); url != "" {
		return &Database{URL: url, binDir: given.BinDir, stop: func() {}}, nil
	}
	return Start(ctx, Options{Dir: cfg.DatabaseDir(), BinDir: given.BinDir}, log)
}

// Close stops a private Postgres, and waits until it has gone.
func (d *Database) Close() {
	d.stop()
}
