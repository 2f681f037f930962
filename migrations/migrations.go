// Package migrations brings a database's schema up to date. A released migration is never edited: add another.
package migrations

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

//go:embed *.sql
var files embed.FS

// Apply runs River's migrations and brine's. Servers that start together take turns, since River takes no lock.
func Apply(ctx context.Context, pool *pgxpool.Pool) error {
	pooled, err := pool.Acquire(ctx)
	if err != nil {
		return err
	}
	// Closing the connection is what releases the lock, on every path.
	conn := pooled.Hijack()
	defer func() { _ = conn.Close(context.WithoutCancel(ctx)) }()
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock(hashtextextended('brine migrations', 0))`); err != nil {
		return err
	}
	pending, err := pendingNames(ctx, conn)
	if err != nil {
		return err
	}
	migrator, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return fmt.Errorf("migrating River's tables: %w", err)
	}
	for _, name := range pending {
		if err := pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return apply(ctx, tx, name) }); err != nil {
			return fmt.Errorf("migration %s: %w", name, err)
		}
	}
	return nil
}

func pendingNames(ctx context.Context, conn *pgx.Conn) ([]string, error) {
	_, err := conn.Exec(ctx, `
		CREATE TABLE IF NOT EXISTS brine_migrations (name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())`)
	if err != nil {
		return nil, err
	}
	rows, _ := conn.Query(ctx, `SELECT name FROM brine_migrations ORDER BY name`)
	applied, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, err
	}
	return Pending(applied)
}

// Pending returns the migrations that have yet to be applied, or an error if the database is newer than this program.
func Pending(applied []string) ([]string, error) {
	known, err := fs.Glob(files, "*.sql")
	if err != nil {
		return nil, err
	}
	if unknown := without(applied, known); len(unknown) > 0 {
		return nil, fmt.Errorf("the database is newer than this brine, which does not know %s; it has been left untouched",
			strings.Join(unknown, ", "))
	}
	return without(known, applied), nil
}

func without(names, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}

func apply(ctx context.Context, tx pgx.Tx, name string) error {
	script, err := files.ReadFile(name)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, string(script)); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `INSERT INTO brine_migrations (name) VALUES ($1)`, name)
	return err
}
