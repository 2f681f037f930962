package trust_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/wire/trust"
)

func generations(t *testing.T, count int) []*x509.Certificate {
	var blocks []byte
	for range count {
		var err error
		blocks, err = trust.Next(blocks)
		require.NoError(t, err)
	}
	pair, err := tls.X509KeyPair(blocks, blocks)
	require.NoError(t, err)
	chain, err := x509.ParseCertificates(slices.Concat(pair.Certificate...))
	require.NoError(t, err)
	return chain
}

func TestOnlyATrueSuccessorIsTrusted(t *testing.T) {
	chain, stranger := generations(t, 3), generations(t, 1)
	for _, pinned := range chain {
		assert.True(t, trust.Descends(chain, trust.Fingerprint(pinned)))
	}
	assert.False(t, trust.Descends(chain[1:], trust.Fingerprint(chain[0])), "an earlier key")
	assert.False(t, trust.Descends(append(stranger, chain...), trust.Fingerprint(chain[0])),
		"another key before the public chain")
}

func TestEarlierKeysAreKeptUnderTheirNames(t *testing.T) {
	var blocks []byte
	var names []string
	for range 3 {
		var err error
		blocks, err = trust.Next(blocks)
		require.NoError(t, err)
		latest, err := tls.X509KeyPair(blocks, blocks)
		require.NoError(t, err)
		names = append(names, trust.KeyName(latest.Leaf.RawSubjectPublicKeyInfo))
	}
	master, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	blocks, err = trust.Adopt(blocks, master)
	require.NoError(t, err)
	named, err := trust.ByKeyName(blocks)
	require.NoError(t, err)
	assert.ElementsMatch(t, names, slices.Collect(maps.Keys(named)))
}
