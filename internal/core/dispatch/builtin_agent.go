package dispatch

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
	"github.com/brine-sh/brine/store"
)

// BuiltInAgentOf names the agent that is built into the server that cfg describes.
func BuiltInAgentOf(cfg *config.Config) (string, error) {
	node, err := nodeID(cfg.DataDir())
	return store.BuiltInAgent(cfg.ID, node), err
}

// nodeID tells this server from others with the same host name. It lasts as long as the journal beside it.
func nodeID(dataDir string) (string, error) {
	path := filepath.Join(dataDir, "node_id")
	known, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return strings.TrimSpace(string(known)), err
	}
	// The private Postgres runs as another user, who must pass through. What is secret there has a mode of its own.
	if err := os.MkdirAll(dataDir, 0o755); err != nil {
		return "", err
	}
	id := rand.Text()
	return id, atomicfile.Write(path, []byte(id+"\n"), 0o600)
}
