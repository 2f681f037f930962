// Package transfer keeps, on a server's disk, the files that are no part of a tree: what salt-cp has uploaded for a
// job, and what agents push. None of it enters the database.
package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/store"
)

const (
	tendEvery = time.Minute
	// staleAfter is how long an unused upload is kept, and the part of a push that a crash cut off.
	staleAfter = time.Hour
	// A disk may also hold the database, so a transfer leaves it this much, or a twentieth if that is less.
	spareBytes     = 256 << 20
	checkRoomEvery = 16 << 20
)

// ErrNoRoom means that the disk is nearly full.
var ErrNoRoom = errors.New("the server's disk has no room for it")

// Settings are those of pushes.
type Settings struct {
	_ struct{} `topic:"files" by:"server"`

	Receives  bool    `arg:"file_recv" help:"Let agents send files with cp.push, to minions/ID/files under 'cachedir'. Several servers must all set it, and share that folder."`
	Megabytes float64 `arg:"file_recv_max_size" default:"100" help:"The size of the largest such file, in MiB."`
}

// Service is one server's folders.
type Service struct {
	Settings
	uploads, pushes string
	// server is the name of this server's built-in agent.
	server string
	store  *store.Store
	log    *slog.Logger
}

// New reads the settings.
func New(cfg *config.Config, db *store.Store, builtInAgent string, log *slog.Logger) (*Service, error) {
	settings, err := config.Read[Settings](cfg)
	if err != nil {
		return nil, err
	}
	s := &Service{
		Settings: settings, uploads: filepath.Join(cfg.CacheDir(), "uploads"), pushes: PushFolder(cfg),
		server: builtInAgent, store: db, log: log,
	}
	if err := s.markFolder(); err != nil {
		return nil, fmt.Errorf("%s: file_recv: %w", cfg.Where("file_recv"), err)
	}
	return s, nil
}

// Tend removes the files that were left behind, and keeps this server's mark in place, until ctx ends.
func (s *Service) Tend(ctx context.Context) {
	for range retry.Every(ctx, tendEvery) {
		if err := errors.Join(removeStale(s.uploads), removeStale(s.arriving()), s.markFolder()); err != nil {
			s.log.Warn("the folders of salt-cp and cp.push cannot be kept in order", "cause", err)
		}
	}
}

func removeStale(folder string) error {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if info, gone := entry.Info(); gone == nil && time.Since(info.ModTime()) > staleAfter {
			err = errors.Join(err, os.RemoveAll(filepath.Join(folder, entry.Name())))
		}
	}
	return err
}

// fill copies content to a file for as long as its disk has room, and returns how much that was.
func fill(file *os.File, content io.Reader) (total int64, _ error) {
	for {
		var disk syscall.Statfs_t
		if err := syscall.Fstatfs(int(file.Fd()), &disk); err != nil {
			return total, err
		}
		if block := uint64(disk.Bsize); disk.Bavail*block < min(spareBytes, disk.Blocks*block/20) {
			return total, ErrNoRoom
		}
		count, err := io.Copy(file, io.LimitReader(content, checkRoomEvery))
		if total += count; errors.Is(err, syscall.ENOSPC) {
			return total, ErrNoRoom
		} else if err != nil || count < checkRoomEvery {
			return total, err
		}
	}
}
