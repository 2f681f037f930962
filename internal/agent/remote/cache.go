package remote

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
	"github.com/brine-sh/brine/internal/wire"
)

const (
	// sealed is the modification time of a verified file, in Unix seconds. Any write to it breaks the seal.
	sealed = 1 << 30
	// cacheLife is how long an unused file is kept.
	cacheLife = 14 * 24 * time.Hour
	// replacedLife is how long a file's previous version is kept unused, for a job that began before the change.
	replacedLife = time.Hour
)

var errChanged = errors.New("its content does not match its hash, so it may be changing")

func (c *Client) cacheDir() string { return filepath.Join(c.options.CacheDir, "tree") }

// versionsDir holds a folder for each cached version of a file, named by its hash and dated by its last use.
// A proposal's versions are apart, so that they push out none that a state run is using.
func (c *Client) versionsDir(file wire.FileRequest) string {
	name := file.Env + "\x00" + path.Clean("/"+file.Path)
	if file.Proposed {
		name += "\x00proposed"
	}
	key := sha256.Sum256([]byte(name))
	return filepath.Join(c.cacheDir(), hex.EncodeToString(key[:16]))
}

// cache makes sure that the file is on disk, and sets its Path. It keeps its name, by which some readers know its kind.
func (c *Client) cache(ctx context.Context, request wire.FileRequest, file *tree.File) error {
	if sum, err := hex.DecodeString(file.Hash); err != nil || len(sum) != sha256.Size {
		return fmt.Errorf("the server gave %.80q as its hash", file.Hash)
	}
	name := path.Base(path.Clean("/" + request.Path))
	if name == "/" {
		name = "file"
	}
	dir := filepath.Join(c.versionsDir(request), file.Hash)
	file.Path = filepath.Join(dir, name)
	_ = os.Chtimes(dir, time.Time{}, time.Now()) // For pruneVersions; at worst the file is fetched again.
	if intact(*file) {
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	pruneVersions(filepath.Dir(dir))
	return c.withRetries(ctx, func() error {
		return c.stream(ctx, wire.PathDownload, request, func(body io.Reader) error { return save(body, *file) })
	})
}

func intact(file tree.File) bool {
	info, err := os.Stat(file.Path)
	return err == nil && info.Size() == file.Size && info.ModTime().Unix() == sealed
}

func save(body io.Reader, file tree.File) error {
	draft, err := atomicfile.Create(file.Path)
	if err != nil {
		return err
	}
	defer draft.Discard()
	hash := sha256.New()
	if _, err := io.Copy(io.MultiWriter(draft, hash), io.LimitReader(body, file.Size+1)); err != nil {
		return err
	}
	if hex.EncodeToString(hash.Sum(nil)) != file.Hash {
		return errChanged
	}
	if err := os.Chtimes(draft.Name(), time.Time{}, time.Unix(sealed, 0)); err != nil {
		return err
	}
	return draft.Commit()
}

// PruneCache removes the files that no job has used for a long time.
func (c *Client) PruneCache() {
	entries, _ := os.ReadDir(c.cacheDir())
	for _, entry := range entries {
		dir := filepath.Join(c.cacheDir(), entry.Name())
		if pruneVersions(dir) == 0 {
			_ = os.Remove(dir)
		}
	}
}

// pruneVersions keeps at most the two versions of a file that were used last, and returns how many it kept.
// What cannot be removed stays until the next time.
func pruneVersions(dir string) (kept int) {
	entries, _ := os.ReadDir(dir)
	var versions []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			versions = append(versions, info)
		}
	}
	slices.SortFunc(versions, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	lives := []time.Duration{cacheLife, replacedLife}
	for i, version := range versions {
		if i < len(lives) && time.Since(version.ModTime()) <= lives[i] {
			kept++
		} else {
			_ = os.RemoveAll(filepath.Join(dir, version.Name()))
		}
	}
	return kept
}
