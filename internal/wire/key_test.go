package wire

import (
	"crypto/ecdh"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
)

func TestCheckID(t *testing.T) {
	for _, id := range []string{"web1.example.test", "i-0abc", "büro 2", strings.Repeat("a", 255)} {
		assert.NoError(t, CheckID(id))
	}
	for _, id := range []string{
		"", ".", "..", "a/b", `a\b`, "a,b", "web*", "a\n", "\x1b[0m", "\xff", strings.Repeat("a", 256),
	} {
		assert.Error(t, CheckID(id), id)
	}
}

func TestPublicKeys(t *testing.T) {
	public, _, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	text, err := EncodePublicKey(public)
	require.NoError(t, err)
	decoded, err := DecodePublicKey(text)
	require.NoError(t, err)
	assert.Equal(t, public, decoded)

	other, err := ecdh.X25519().GenerateKey(rand.Reader)
	require.NoError(t, err)
	text, err = EncodePublicKey(other.PublicKey())
	require.NoError(t, err)
	_, err = DecodePublicKey(text)
	require.ErrorContains(t, err, "not an Ed25519 key")
	_, err = DecodePublicKey("nonsense")
	require.ErrorContains(t, err, "not a PEM block")
}

func TestFingerprintCoversOnlyTheBody(t *testing.T) {
	// The SHA-256 of "abc\n".
	const want = "ed:ea:af:f3:f1:77:4a:d2:88:86:73:77:0c:6d:64:09:7e:39:1b:c3:62:d7:d6:fb:34:98:2d:df:0e:fd:18:cb"
	assert.Equal(t, want, Fingerprint("-----BEGIN PUBLIC KEY-----\r\nabc\r\n-----END PUBLIC KEY-----"))
}

func TestATaskKeepsItsMarksAndIgnoresNewFields(t *testing.T) {
	sent := Task{
		ID: 1, Args: value.NewList(value.Marked("a; b", value.Raw)), Kwargs: value.DictOf(2, []byte{0}),
		Target: value.Box{V: "*"},
	}
	data, err := json.Marshal(sent)
	require.NoError(t, err)
	var received Task
	require.NoError(t, json.Unmarshal(append([]byte(`{"later":1,`), data[1:]...), &received))
	assert.Equal(t, sent, received)
}

func TestHasCode(t *testing.T) {
	err := fmt.Errorf("polling: %w", &Failure{Code: CodeRefused})
	assert.True(t, HasCode(err, CodeRefused))
	assert.False(t, HasCode(err, CodeInvalid))
}
