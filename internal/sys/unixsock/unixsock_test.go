package unixsock

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALongPathIsPrivateAndHasOneListener(t *testing.T) {
	path := filepath.Join(t.TempDir(), strings.Repeat("x", 200), "server.sock")
	listener, err := Listen(path)
	require.NoError(t, err)
	dir, err := os.Stat(filepath.Dir(path))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o700), dir.Mode().Perm())

	_, err = Listen(path)
	require.ErrorContains(t, err, "another process is listening")

	require.NoError(t, listener.Close())
	listener, err = Listen(path)
	require.NoError(t, err, "a dead listener's socket is replaced")
	defer listener.Close()
	conn, err := Dial(t.Context(), path)
	require.NoError(t, err)
	require.NoError(t, conn.Close())
}
