package transfer

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/wire/parcel"
)

func TestUnpackWritesThroughNoLinkThatLeadsOut(t *testing.T) {
	service, outside := &Service{uploads: t.TempDir()}, t.TempDir()
	source := filepath.Join(t.TempDir(), "source")
	require.NoError(t, os.WriteFile(source, []byte("text"), 0o600))
	var packed bytes.Buffer
	items := []parcel.Item{{Name: "link", Link: outside}, {Name: "link/file", Source: source}}
	require.NoError(t, parcel.Write(&packed, items, true))
	require.NoError(t, os.WriteFile(service.uploadPath(Owner{}, "id"), packed.Bytes(), 0o600))

	_, err := service.Unpack(Owner{}, "id")
	assert.ErrorContains(t, err, "escapes")
	assert.NoFileExists(t, filepath.Join(outside, "file"))
}
