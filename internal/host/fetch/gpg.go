package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
)

// verifyWithGPG requires a good signature, no bad one, and those of the signers that are named.
func (s Signing) verifyWithGPG(ctx context.Context, path string, detached []string) error {
	scratch, err := os.MkdirTemp("", "brine-gpg")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	argv, err := s.gpgCommand(scratch)
	if err != nil {
		return err
	}
	var checks [][]string
	for _, signature := range detached {
		checks = append(checks, []string{signature, path})
	}
	if len(detached) == 0 {
		if err := requireOneMessage(path); err != nil {
			return err
		}
		checks = [][]string{{path}}
	}
	var signers []string
	for _, files := range checks {
		result, err := shell.Run(ctx, shell.Command{Argv: slices.Concat(argv, files)})
		if err != nil {
			return err
		}
		good, err := goodSigners(result)
		if err != nil {
			return err
		}
		signers = append(signers, good...)
	}
	return s.requireSigners(signers)
}

// gpgCommand gives a keyring an empty home, since a home that uses keyboxd would accept its own keys instead.
func (s Signing) gpgCommand(emptyHome string) ([]string, error) {
	argv := []string{"gpg", "--batch", "--status-fd", "1", "--trust-model", "always", "--no-auto-key-retrieve"}
	keys := hostfs.ExpandUser(cmp.Or(s.Home, os.Getenv("GNUPGHOME"), "~/.gnupg"))
	switch {
	case s.Keyring == "":
		argv = append(argv, "--homedir", keys)
	case strings.Contains(s.Keyring, "/"):
		keys = hostfs.ExpandUser(s.Keyring)
	default:
		keys = filepath.Join(keys, s.Keyring)
	}
	if s.Keyring != "" {
		argv = append(argv, "--homedir", emptyHome, "--no-default-keyring", "--keyring", keys)
	}
	if !hostfs.Exists(keys) {
		return nil, state.NotYet(fmt.Errorf("there are no keys at %s", keys))
	}
	return append(argv, "--verify", "--"), nil
}

// requireOneMessage refuses text around a signed message: gpg passes over it, though nobody has signed it.
func requireOneMessage(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxHashFile+1))
	if err != nil {
		return err
	} else if len(data) > maxHashFile {
		return fmt.Errorf("a file of more than %d MiB needs a detached signature", maxHashFile>>20)
	}
	text := strings.TrimSpace(string(data))
	_, last, _ := strings.Cut(text, "\n-----END PGP ")
	if !strings.HasPrefix(text, "-----BEGIN PGP SIGNED MESSAGE-----") || last != "SIGNATURE-----" {
		return errors.New("the file is not one clear-signed message, from its first line to its last")
	}
	return nil
}

// goodSigners reads the status lines that doc/DETAILS of GnuPG describes, and returns the fingerprints of the keys and
// subkeys that signed. One that has expired or was revoked does not count.
func goodSigners(result shell.Result) (signers []string, _ error) {
	complaint := errors.New(strings.TrimSpace(result.Stderr))
	var isGood, lacksKey bool
	for line := range strings.Lines(result.Stdout) {
		fields := strings.Fields(line)
		if len(fields) < 2 {
			continue
		}
		switch fields[1] {
		case "BADSIG", "BADARMOR", "NODATA", "UNEXPECTED", "ERROR":
			return nil, complaint
		case "NO_PUBKEY":
			lacksKey = true
		case "NEWSIG", "GOODSIG":
			isGood = fields[1] == "GOODSIG"
		case "VALIDSIG":
			if isGood {
				signers = append(signers, fields[2], fields[len(fields)-1])
			}
		}
	}
	if len(signers) == 0 && !lacksKey {
		return nil, complaint
	}
	return signers, nil
}

func (s Signing) requireSigners(signers []string) error {
	hasSigned := func(key string) bool {
		return slices.Contains(signers, strings.ToUpper(strings.ReplaceAll(key, " ", "")))
	}
	if len(signers) == 0 {
		return state.NotYet(errors.New("it was made with a key that is not among the known ones"))
	}
	if len(s.AnyOf) > 0 && !slices.ContainsFunc(s.AnyOf, hasSigned) {
		return errors.New("no key of signed_by_any has a good signature on it")
	}
	for _, key := range s.AllOf {
		if !hasSigned(key) {
			return fmt.Errorf("the key %s of signed_by_all has no good signature on it", key)
		}
	}
	return nil
}
