package roster

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPackedGrainsComeBackWhole(t *testing.T) {
	noise := func(words int) (text string) {
		for range words {
			text += rand.Text()
		}
		return text
	}
	for _, shared := range []string{noise(200), noise(3000)} {
		var packer packer
		for _, text := range []string{"", "{}", "web1" + shared, noise(100), strings.Repeat(shared, 20), shared[1:] + "2"} {
			unpacked, err := packer.pack([]byte(text)).unpack()
			require.NoError(t, err)
			assert.Equal(t, text, string(unpacked))
		}
		assert.Less(t, cap(packer.pack([]byte("web2"+shared)).data), len(shared)/2)
	}
}
