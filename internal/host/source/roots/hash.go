package roots

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/brine-sh/brine/internal/data/tree"
)

// A second edit within one tick of a file system's clock leaves the times as they were, so a hash is remembered only
// for a file that had been still for longer than any tick.
const settleTime = 3 * time.Second

// The cache starts again when it is this full, which drops files that are long gone.
const mostHashes = 100_000

// stamp changes whenever a settled file's content does. Unlike mtime, ctime cannot be set back.
type stamp struct {
	device, inode uint64
	size          int64
	mtime, ctime  syscall.Timespec
}

func stampOf(info fs.FileInfo) stamp {
	stat := info.Sys().(*syscall.Stat_t)
	return stamp{stat.Dev, stat.Ino, stat.Size, stat.Mtim, stat.Ctim}
}

type knownHash struct {
	stamp stamp
	hash  string
}

type hashCache struct {
	mu    sync.RWMutex
	known map[string]knownHash
}

func (c *hashCache) describe(path string, info fs.FileInfo) (tree.File, error) {
	file, current := tree.File{Path: path, Size: info.Size(), Mode: info.Mode()}, stampOf(info)
	c.mu.RLock()
	known := c.known[path]
	c.mu.RUnlock()
	if known.stamp == current {
		file.Hash = known.hash
		return file, nil
	}
	settled := time.Since(time.Unix(current.ctime.Unix())) > settleTime
	var err error
	if file.Hash, file.Size, err = hashFile(path); err != nil {
		return tree.File{}, err
	}
	if settled {
		c.remember(path, knownHash{current, file.Hash})
	}
	return file, nil
}

func (c *hashCache) remember(path string, known knownHash) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known == nil || len(c.known) >= mostHashes {
		c.known = map[string]knownHash{}
	}
	c.known[path] = known
}

func hashFile(path string) (hash string, size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", 0, err
	}
	defer file.Close()
	digest := sha256.New()
	size, err = io.Copy(digest, file)
	return hex.EncodeToString(digest.Sum(nil)), size, err
}
