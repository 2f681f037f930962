package backend

import (
	"context"
	"crypto"
	_ "crypto/md5" // Registers a hash that Salt's hashtype can name, as do the next three.
	_ "crypto/sha1"
	_ "crypto/sha256"
	_ "crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/GehirnInc/crypt"
	_ "github.com/GehirnInc/crypt/apr1_crypt" // Registers one of htpasswd's schemes, as do the next three.
	_ "github.com/GehirnInc/crypt/md5_crypt"
	_ "github.com/GehirnInc/crypt/sha256_crypt"
	_ "github.com/GehirnInc/crypt/sha512_crypt"
	"github.com/brine-sh/brine/internal/data/charset"
	"golang.org/x/crypto/bcrypt"
)

// File checks passwords against a file, which it reads afresh each time. Its fields are the options of
// external_auth's `file`.
type File struct {
	_ struct{} `under:"external_auth:file"`

	Name          string `arg:"^filename,required" help:"The file of users and passwords. It is read at each login."`
	Type          string `arg:"^filetype" default:"text" help:"The file's format: text, htpasswd or htdigest. An htpasswd entry must be bcrypt, MD5, SHA-1 or SHA-2 crypt."`
	Hash          string `arg:"^hashtype" default:"plaintext" help:"For text: plaintext, md5, sha1, sha256 or sha512."`
	Separator     string `arg:"^field_separator" default:":" help:"For text: what separates the fields."`
	UserField     int    `arg:"^username_field" default:"1" help:"For text: the field of the name, from 1."`
	PasswordField int    `arg:"^password_field" default:"2" help:"For text: the field of the password, from 1."`
	Realm         string `arg:"^realm" help:"For htdigest, which requires it: the realm."`
}

var hashes = map[string]crypto.Hash{
	"md5": crypto.MD5, "sha1": crypto.SHA1, "sha256": crypto.SHA256, "sha512": crypto.SHA512,
}

// Validate tells what is wrong with the options.
func (f File) Validate() error {
	switch {
	case f.Type != "text" && f.Type != "htpasswd" && f.Type != "htdigest":
		return fmt.Errorf("'^filetype' must be text, htpasswd or htdigest, not %q", f.Type)
	case f.Hash != "plaintext" && hashes[f.Hash] == 0:
		return fmt.Errorf("'^hashtype' must be plaintext, md5, sha1, sha256 or sha512, not %q", f.Hash)
	case f.Type == "htdigest" && f.Realm == "":
		return errors.New("'^realm' is required with htdigest")
	case f.Separator == "":
		return errors.New("'^field_separator' may not be empty")
	case f.UserField < 1 || f.PasswordField < 1 || f.UserField == f.PasswordField:
		return errors.New("'^username_field' and '^password_field' must be two different numbers, from 1")
	}
	return nil
}

// Check implements Backend.
func (f File) Check(_ context.Context, user, password string) ([]string, error) {
	content, err := charset.ReadFile(f.Name)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(content) {
		stored, found := f.storedFor(user, strings.TrimSpace(line))
		if !found {
			continue
		}
		matches, err := f.matches(stored, user, password)
		if err == nil && !matches {
			err = ErrRefused
		}
		return nil, err
	}
	return nil, ErrRefused
}

// storedFor returns the password field of a line that is the user's.
func (f File) storedFor(user, line string) (string, bool) {
	if strings.HasPrefix(line, "#") {
		return "", false
	}
	switch f.Type {
	case "htpasswd":
		name, stored, found := strings.Cut(line, ":")
		return stored, found && name == user
	case "htdigest":
		fields := strings.Split(line, ":")
		return fields[len(fields)-1], len(fields) == 3 && fields[0] == user && fields[1] == f.Realm
	}
	fields := strings.Split(line, f.Separator)
	if len(fields) < max(f.UserField, f.PasswordField) {
		return "", false
	}
	return fields[f.PasswordField-1], fields[f.UserField-1] == user
}

func (f File) matches(stored, user, password string) (bool, error) {
	switch {
	case f.Type == "htpasswd":
		return matchesHtpasswd(stored, password)
	case f.Type == "htdigest":
		return matchesDigest(stored, crypto.MD5, user+":"+f.Realm+":"+password), nil
	case f.Hash == "plaintext":
		return sameSecret(stored, password), nil
	}
	return matchesDigest(stored, hashes[f.Hash], password), nil
}

func matchesDigest(stored string, kind crypto.Hash, text string) bool {
	return sameSecret(strings.ToLower(stored), hex.EncodeToString(digest(kind, text)))
}

func digest(kind crypto.Hash, text string) []byte {
	hash := kind.New()
	hash.Write([]byte(text))
	return hash.Sum(nil)
}

func matchesHtpasswd(stored, password string) (bool, error) {
	switch {
	case strings.HasPrefix(stored, "$2"):
		return bcrypt.CompareHashAndPassword([]byte(stored), []byte(password)) == nil, nil
	case strings.HasPrefix(stored, "{SHA}"):
		return sameSecret(stored, "{SHA}"+base64.StdEncoding.EncodeToString(digest(crypto.SHA1, password))), nil
	case crypt.IsHashSupported(stored):
		return crypt.NewFromHash(stored).Verify(stored, []byte(password)) == nil, nil
	}
	// Taking the rest for plain text would let a DES hash serve as its own password.
	return false, errors.New(
		"the user's htpasswd entry is plain text or DES, which is not supported: set it again with htpasswd -B")
}
