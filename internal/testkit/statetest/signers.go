package statetest

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/host/shell"
)

// Signers are OpenPGP keys in a GnuPG home of their own, by name.
type Signers struct {
	t    testing.TB
	Home string
}

// NewSigners makes a key for each name.
func NewSigners(t testing.TB, names ...string) Signers {
	home, err := os.MkdirTemp("", "keys") // A socket's path must be short.
	require.NoError(t, err)
	t.Cleanup(func() {
		_, _ = shell.Output(context.Background(), "gpgconf", "--homedir", home, "--kill", "all")
		_ = os.RemoveAll(home)
	})
	s := Signers{t, home}
	for _, name := range names {
		s.gpg("--passphrase", "", "--quick-generate-key", name, "ed25519", "sign", "never")
	}
	return s
}

func (s Signers) gpg(arguments ...string) string {
	out, err := shell.Output(s.t.Context(), append([]string{"gpg", "--batch", "--homedir", s.Home}, arguments...)...)
	require.NoError(s.t, err)
	return out
}

func (s Signers) output(arguments ...string) string {
	path := filepath.Join(s.t.TempDir(), "signed.gpg")
	s.gpg(append([]string{"--output", path}, arguments...)...)
	return path
}

// Fingerprint returns a key's.
func (s Signers) Fingerprint(name string) string {
	return regexp.MustCompile(`[0-9A-F]{40}`).FindString(s.gpg("--with-colons", "--list-keys", name))
}

// Keyring returns the path of a file with some of the public keys.
func (s Signers) Keyring(names ...string) string {
	return s.output(append([]string{"--export"}, names...)...)
}

// Detached returns the path of a file with signatures on another.
func (s Signers) Detached(path string, names ...string) string {
	var arguments []string
	for _, name := range names {
		arguments = append(arguments, "--local-user", name)
	}
	return s.output(append(arguments, "--detach-sign", path)...)
}

// Clear returns the path of a clear-signed copy of a file.
func (s Signers) Clear(path, name string) string {
	return s.output("--local-user", name, "--clear-sign", path)
}
