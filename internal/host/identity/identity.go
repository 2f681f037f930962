// Package identity keeps an agent's key pair, and the server's key that it has pinned.
package identity

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/brine-sh/brine/internal/sys/atomicfile"
	"github.com/brine-sh/brine/internal/wire"
)

// Store is the folder of keys.
type Store struct {
	dir string
}

// In returns the store under an agent's data folder.
func In(dataDir string) Store { return Store{dir: filepath.Join(dataDir, "pki")} }

// KeyPath is the private key's file: PKCS #8, as PEM.
func (s Store) KeyPath() string { return filepath.Join(s.dir, "agent.pem") }

// PinPath is the file of the server's public key.
func (s Store) PinPath() string { return filepath.Join(s.dir, "server.pub") }

// Key returns the private key, and makes one if there is none.
func (s Store) Key() (ed25519.PrivateKey, error) { return s.keyAt(s.KeyPath()) }

func (s Store) nextPath() string { return filepath.Join(s.dir, "agent.next.pem") }

// NextKey returns the key that is to replace Key, and makes one if there is none. It is on disk before the server
// hears of it, so a crash at any moment leaves the agent with the key that the server holds.
func (s Store) NextKey() (ed25519.PrivateKey, error) { return s.keyAt(s.nextPath()) }

// HasNextKey tells whether a rotation has begun and not ended.
func (s Store) HasNextKey() bool {
	_, err := os.Stat(s.nextPath())
	return err == nil
}

// Promote makes the next key the agent's own.
func (s Store) Promote() error {
	if err := os.Rename(s.nextPath(), s.KeyPath()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return atomicfile.SyncDir(s.dir)
}

// Lock keeps the agent and salt-call from changing keys at the same time.
func (s Store) Lock() (unlock func(), err error) {
	return atomicfile.Lock(filepath.Join(s.dir, "lock"))
}

func (s Store) keyAt(path string) (ed25519.PrivateKey, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = s.create(path); err == nil {
			text, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot get the agent's key: %w", err)
	}
	if block, _ := pem.Decode(text); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if key, ok := parsed.(ed25519.PrivateKey); ok {
			return key, nil
		}
	}
	return nil, fmt.Errorf("%s is not an Ed25519 private key; remove it to have a new one made", path)
}

// PublicKey returns the public key as a PEM block.
func (s Store) PublicKey() (string, error) {
	key, err := s.Key()
	if err != nil {
		return "", err
	}
	return wire.EncodePublicKey(key.Public())
}

// create links the key into place, so that of two processes starting together both end up with the first one's.
func (s Store) create(path string) error {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	draft := atomicfile.TemporaryName(path)
	if err := s.write(draft, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})); err != nil {
		return err
	}
	err = os.Link(draft, path)
	_ = os.Remove(draft)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return atomicfile.SyncDir(s.dir)
}

// Pinned returns the server's public key as a PEM block, or "" before the first contact.
func (s Store) Pinned() (string, error) {
	text, err := os.ReadFile(s.PinPath())
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(text), err
}

// Pin records the server's public key.
func (s Store) Pin(pemText string) error { return s.write(s.PinPath(), []byte(pemText)) }

func (s Store) fingerPath() string { return filepath.Join(s.dir, "server.finger") }

// PinnedUnder returns the server_finger that the pinned key has or succeeds, or "" if none was recorded.
func (s Store) PinnedUnder() string {
	finger, _ := os.ReadFile(s.fingerPath())
	return string(finger)
}

// PinUnder records what PinnedUnder returns.
func (s Store) PinUnder(finger string) error { return s.write(s.fingerPath(), []byte(finger)) }

func (s Store) write(path string, content []byte) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, content, 0o600)
}
