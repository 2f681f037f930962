package remote

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/brine-sh/brine/internal/host/identity"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/trust"
)

// verifier decides whether a peer is the server.
type verifier struct {
	store          identity.Store
	finger, caFile string
	fromToken      bool // whether finger is a join token's
	saltKeys       string
	log            *slog.Logger

	mu        sync.Mutex
	confirmed []byte // the key that is known to be on disk
}

type untrustedError struct{ reason string }

func (e *untrustedError) Error() string { return e.reason }

func asUntrusted(address string, err error) error {
	_, wrongKey := errors.AsType[*untrustedError](err)
	if _, wrongCertificate := errors.AsType[*tls.CertificateVerificationError](err); wrongKey || wrongCertificate {
		return &untrustedError{reason: fmt.Sprintf("the server at %s is not trusted: %v", address, err)}
	}
	return nil
}

func (t *verifier) config() (*tls.Config, error) {
	config := &tls.Config{
		MinVersion: tls.VersionTLS12,
		// Without an authority the certificate is only a wrapper for the key, which VerifyConnection checks.
		InsecureSkipVerify: t.caFile == "",
		VerifyConnection: func(state tls.ConnectionState) error {
			_, err := t.verify(&state)
			return err
		},
	}
	if t.caFile == "" || t.caFile == trust.SystemCA {
		return config, nil
	}
	authorities, err := trust.ReadAuthorities(t.caFile)
	if err != nil {
		return nil, fmt.Errorf("server_ca: %w", err)
	}
	config.RootCAs = authorities
	return config, nil
}

// verify returns the peer's key if it may be the server's. The pin is read each time, so that removing a stale one
// needs no restart.
func (t *verifier) verify(state *tls.ConnectionState) (key string, err error) {
	if key, err = wire.EncodePublicKey(state.PeerCertificates[0].PublicKey); err != nil {
		return "", &untrustedError{reason: err.Error()}
	}
	finger := wire.Fingerprint(key)
	if t.finger != "" && !trust.Descends(state.PeerCertificates, t.finger) {
		source := "server_finger (or master_finger) says"
		if t.fromToken {
			source = "the join token is from another server, whose key is"
		}
		return "", &untrustedError{reason: fmt.Sprintf("its key is %s, and %s %s", finger, source, t.finger)}
	}
	// A pin that was made under this very fingerprint counts too, so that a key is not trusted after its successor.
	if t.finger == "" && t.caFile != "" || t.finger != "" && t.finger != t.store.PinnedUnder() {
		return key, nil
	}
	pinned, err := t.store.Pinned()
	if err != nil {
		return "", &untrustedError{reason: err.Error()}
	}
	if pinned == "" && t.finger != "" {
		return key, nil
	} else if pinned == "" {
		return key, t.verifyBySalt(state.PeerCertificates)
	}
	if !trust.Descends(state.PeerCertificates, wire.Fingerprint(pinned)) {
		return "", &untrustedError{reason: fmt.Sprintf(
			"its key is %s, not the %s that was pinned; if the server was replaced, remove %s",
			finger, wire.Fingerprint(pinned), t.store.PinPath())}
	}
	return key, nil
}

// confirm pins the key of a peer that has answered as a server does. Pinning at the handshake would let a mistyped
// port pin a stranger.
func (t *verifier) confirm(state *tls.ConnectionState) error {
	presented := state.PeerCertificates[0].RawSubjectPublicKeyInfo
	t.mu.Lock()
	defer t.mu.Unlock()
	if bytes.Equal(presented, t.confirmed) {
		return nil
	}
	key, err := t.verify(state)
	if err != nil {
		return err
	}
	if pinned, _ := t.store.Pinned(); pinned != key || t.finger != t.store.PinnedUnder() {
		if err = t.store.Pin(key); err == nil {
			err = t.store.PinUnder(t.finger)
		}
		// Under a fingerprint or an authority, a caller that may not write these files can still tell the server.
		if err == nil {
			t.log.Info("recorded the server's key", "finger", wire.Fingerprint(key))
		} else if t.finger == "" && t.caFile == "" {
			return fmt.Errorf("cannot record the server's key: %w", err)
		}
	}
	t.confirmed = presented
	return nil
}
