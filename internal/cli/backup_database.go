package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
	"github.com/brine-sh/brine/store"
	"github.com/brine-sh/brine/store/postgres"
)

// saveBackup writes one moment of the database, whether or not a server is running. The file appears whole or not at
// all.
func saveBackup(ctx context.Context, cfg *config.Config, path string, log *slog.Logger) error {
	database, err := postgres.Reach(ctx, cfg, log)
	if err != nil {
		return err
	}
	defer database.Close()
	if facts, err := store.Inspect(ctx, database.URL); err != nil {
		return err
	} else if len(facts.Migrations) == 0 {
		return errors.New("the database holds nothing of brine's: no server has used this config")
	}
	dump, written := io.Pipe()
	defer dump.Close()
	go func() {
		written.CloseWithError(runPostgresTool(ctx, database, nil, written, "pg_dump", "--format=custom"))
	}()
	// It holds the servers' private keys.
	return atomicfile.WriteFrom(path, dump, 0o600)
}

// restoreBackup loads a backup into a database that holds nothing of brine's. Unless told to resume, it then ends the
// work that was open in the backup, which has probably been done since.
func restoreBackup(
	ctx context.Context, cfg *config.Config, path string, resume bool, log *slog.Logger,
) (ended store.OpenWork, err error) {
	file, err := os.Open(path)
	if err != nil {
		return ended, err
	}
	defer file.Close()
	database, err := postgres.Open(ctx, cfg, log)
	if errors.Is(err, postgres.ErrInUse) {
		return ended, errors.New("stop the server first")
	} else if err != nil {
		return ended, err
	}
	defer database.Close()
	if err := checkEmpty(ctx, cfg, database); err != nil {
		return ended, err
	}
	if err := runPostgresTool(ctx, database, file, io.Discard, "pg_restore", "--single-transaction", "--no-owner",
		"--no-privileges"); err != nil {
		return ended, err
	}
	// An interruption now would leave a database that repeats work.
	ctx = context.WithoutCancel(ctx)
	db, err := store.Open(ctx, database.URL, store.Options{}, log)
	if err != nil {
		return ended, err
	}
	defer db.Close()
	return db.AfterRestore(ctx, resume)
}

func checkEmpty(ctx context.Context, cfg *config.Config, database *postgres.Database) error {
	facts, err := store.Inspect(ctx, database.URL)
	switch {
	case err != nil || len(facts.Migrations) == 0:
		return err
	case database.Private:
		return fmt.Errorf("the database is not empty, and has been left untouched; move %s aside first", cfg.DatabaseDir())
	}
	return errors.New("the database is not empty, and has been left untouched; name a new one in database_url")
}

func runPostgresTool(
	ctx context.Context, database *postgres.Database, in io.Reader, out io.Writer, tool string, args ...string,
) error {
	command, err := database.Tool(ctx, tool, args...)
	if err != nil {
		return err
	}
	var complaint bytes.Buffer
	command.Stdin, command.Stdout, command.Stderr = in, out, &complaint
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s failed (%w): %s", tool, err, strings.TrimSpace(complaint.String()))
	}
	return nil
}
