package parcel

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func pack(t *testing.T, name string) []byte {
	source := filepath.Join(t.TempDir(), "source")
	require.NoError(t, os.WriteFile(source, []byte("the content"), 0o600))
	var packed bytes.Buffer
	require.NoError(t, Write(&packed, []Item{{Name: name, Source: source}}, false))
	return packed.Bytes()
}

func unpack(packed []byte) (whole []string, fault, err error) {
	err = Read(bytes.NewReader(packed), func(_ Item, content io.Reader) {
		var text []byte
		if text, fault = io.ReadAll(content); fault == nil {
			whole = append(whole, string(text))
		}
	})
	return whole, fault, err
}

func TestAParcelThatIsCutAnywhereFails(t *testing.T) {
	packed := pack(t, "a/b")
	whole, _, err := unpack(packed)
	require.NoError(t, err)
	assert.Equal(t, []string{"the content"}, whole)
	for length := range len(packed) {
		whole, _, err := unpack(packed[:length])
		require.Error(t, err, length)
		assert.Subset(t, []string{"the content"}, whole)
	}
}

func TestDamagedContentFailsBeforeItsEnd(t *testing.T) {
	_, fault, _ := unpack(bytes.Replace(pack(t, "a"), []byte("the content"), []byte("the c0ntent"), 1))
	assert.ErrorIs(t, fault, ErrChanged)
}

func TestANameStaysBelowTheDestination(t *testing.T) {
	for _, name := range []string{"../a", "/a", "a/../../b"} {
		whole, _, err := unpack(pack(t, name))
		assert.ErrorContains(t, err, "leads outside")
		assert.Empty(t, whole)
	}
}
