package remote

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/host/identity"
	"github.com/brine-sh/brine/internal/wire/trust"
)

func TestAKeyThatWasRotatedAwayIsNotTrustedByItsFingerprint(t *testing.T) {
	var blocks []byte
	next := func() *tls.ConnectionState {
		var err error
		blocks, err = trust.Next(blocks)
		require.NoError(t, err)
		pair, err := tls.X509KeyPair(blocks, blocks)
		require.NoError(t, err)
		chain, err := x509.ParseCertificates(bytes.Join(pair.Certificate, nil))
		require.NoError(t, err)
		return &tls.ConnectionState{PeerCertificates: chain}
	}
	old, rotated := next(), next()
	store := identity.In(t.TempDir())
	meet := func(named, met *tls.ConnectionState) error {
		finger := trust.Fingerprint(named.PeerCertificates[0])
		return (&verifier{store: store, finger: finger, log: slog.New(slog.DiscardHandler)}).confirm(met)
	}
	require.NoError(t, meet(old, old))
	require.NoError(t, meet(old, rotated))
	require.ErrorContains(t, meet(old, old), "that was pinned")

	blocks = nil
	rebuilt := next()
	require.NoError(t, meet(rebuilt, rebuilt), "a new server_finger starts afresh")
}
