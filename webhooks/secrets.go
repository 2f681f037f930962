package webhooks

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/value"
)

// secrets are a hook's valid secrets. Files are read for each delivery, so that a rotation needs no restart.
type secrets struct {
	given, files []string
	// check, if set, says why a secret is unfit.
	check func(secret string) error
}

func newSecrets(s hookSettings, configDir string, check func(string) error) (secrets, error) {
	all := secrets{check: check}
	for _, secret := range s.Secrets {
		// YAML would have changed the spelling of one that reads as a number.
		text, isText := value.AsString(secret)
		if !isText || strings.TrimSpace(text) == "" {
			return all, errors.New("a secret must be text that is not empty; put it in quotes")
		}
		all.given = append(all.given, strings.TrimRight(text, "\r\n"))
	}
	for _, file := range s.SecretFiles {
		if !filepath.IsAbs(file) {
			file = filepath.Join(configDir, file)
		}
		all.files = append(all.files, file)
	}
	if len(all.given)+len(all.files) == 0 {
		return all, fmt.Errorf("verify: %s needs a secret or a secret_file", s.Verify)
	}
	_, err := all.read()
	return all, err
}

func (s secrets) read() ([]string, error) {
	all := slices.Clone(s.given)
	for _, file := range s.files {
		text, err := charset.ReadFile(file)
		if err != nil {
			return nil, err
		}
		before := len(all)
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); line != "" {
				all = append(all, line)
			}
		}
		if len(all) == before {
			return nil, fmt.Errorf("%s holds no secret", file)
		}
	}
	for _, secret := range all {
		if s.check == nil {
			break
		} else if err := s.check(secret); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// require refuses a delivery for that reason unless some secret proves it.
func (s secrets) require(proves func(secret string) bool, reason string) error {
	all, err := s.read()
	if err != nil {
		return postpone("the hook's secret cannot be read", err)
	}
	if !slices.ContainsFunc(all, proves) {
		return unauthorised("%s", reason)
	}
	return nil
}

// equalTo compares digests, so that the time taken tells nothing of a secret, not even its length.
func equalTo(offered string) func(secret string) bool {
	given := sha256.Sum256([]byte(offered))
	return func(secret string) bool {
		wanted := sha256.Sum256([]byte(secret))
		return hmac.Equal(given[:], wanted[:])
	}
}

func signature(key []byte, parts ...[]byte) []byte {
	mac := hmac.New(sha256.New, key)
	for _, part := range parts {
		mac.Write(part)
	}
	return mac.Sum(nil)
}
