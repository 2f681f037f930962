package atomicfile

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestFailedWriteLeavesTheOldFileAndNoOther(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	require.NoError(t, Write(path, []byte("old"), 0o640))
	cut := io.MultiReader(strings.NewReader("new"), iotest.ErrReader(io.ErrUnexpectedEOF))
	require.ErrorIs(t, WriteFrom(path, cut, 0o640), io.ErrUnexpectedEOF)
	content, _ := os.ReadFile(path)
	assert.Equal(t, "old", string(content))
	entries, _ := os.ReadDir(dir)
	assert.Len(t, entries, 1)
}

func TestRewriteKeepsLinkModeAndAttributes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, Write(path, []byte("old"), 0o750|fs.ModeSetuid))
	require.NoError(t, os.Symlink("file", path+".link"))
	hasAttributes := unix.Setxattr(path, "user.note", []byte("kept"), 0) == nil

	require.NoError(t, Rewrite(path+".link", []byte("new"), 0o600))

	content, _ := os.ReadFile(path)
	assert.Equal(t, "new", string(content))
	info, _ := os.Stat(path)
	assert.Equal(t, 0o750|fs.ModeSetuid, info.Mode())
	if hasAttributes {
		note, _ := readSized(func(into []byte) (int, error) { return unix.Getxattr(path, "user.note", into) })
		assert.Equal(t, "kept", string(note))
	}
}
