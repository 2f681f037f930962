package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/brine-sh/brine/internal/data/config"
)

// Hold keeps the private Postgres stopped until release is called, so that its files can change owner.
func Hold(ctx context.Context, cfg *config.Config) (release func(), err error) {
	c := &cluster{Options: Options{Dir: cfg.DatabaseDir()}, home: filepath.Join(cfg.DatabaseDir(), homeName)}
	if _, err := os.Stat(c.home); errors.Is(err, fs.ErrNotExist) {
		return func() {}, nil
	}
	err = c.lockOutServers()
	if err == nil {
		c.handle, err = c.lockHome(ctx)
	}
	if err != nil {
		c.close()
		return nil, fmt.Errorf("the private Postgres in %s cannot start: %w", c.Dir, err)
	}
	return c.close, nil
}
