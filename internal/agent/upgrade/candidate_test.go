package upgrade

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type served struct {
	Source
	body io.Reader
}

func (s served) DownloadBinary(_ context.Context, save func(io.Reader) error) error {
	return save(s.body)
}

func TestADownloadThatIsNotWholeIsNeverRun(t *testing.T) {
	dir := t.TempDir()
	whole := "#!/bin/sh\ntouch " + dir + "/ran\necho brine 2\n"
	part := func() io.Reader { return strings.NewReader(whole[:len(whole)-1]) }
	next := candidate{path: filepath.Join(dir, "brine.new"), checksum: fmt.Sprintf("%x", sha256.Sum256([]byte(whole)))}
	for reason, body := range map[string]io.Reader{
		"unexpected EOF":         io.MultiReader(part(), iotest.ErrReader(io.ErrUnexpectedEOF)),
		"the download's SHA-256": part(),
	} {
		assert.ErrorContains(t, next.fetch(t.Context(), served{body: body}), reason)
		next.discard()
		left, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Empty(t, left)
	}
	require.NoError(t, next.fetch(t.Context(), served{body: strings.NewReader(whole)}))
	assert.FileExists(t, dir+"/ran")
}
