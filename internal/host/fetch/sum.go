package fetch

import (
	"cmp"
	"crypto/md5"  //nolint:gosec // Users' hashes come in this type too.
	"crypto/sha1" //nolint:gosec // As above.
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"os"
	"strings"
)

// Sum is a hash of some content.
type Sum struct {
	// Type is Python's name for the algorithm, and Hex the digest in lower case.
	Type, Hex string
}

// IsZero tells whether there is no hash.
func (s Sum) IsZero() bool { return s.Hex == "" }

// Describes tells whether a file can be read, and has this hash.
func (s Sum) Describes(path string) bool {
	actual, err := HashFile(path, s.Type)
	return err == nil && actual == s
}

func (s Sum) check(source Source, actual Sum) error {
	if s.IsZero() || s == actual {
		return nil
	}
	return fmt.Errorf("specified %s checksum for %s (%s) does not match actual checksum (%s)", s.Type, source, s.Hex, actual.Hex)
}

type algorithm struct {
	name   string
	digits int
	create func() hash.Hash
}

var algorithms = []algorithm{
	{"md5", 32, md5.New}, {"sha1", 40, sha1.New}, {"sha224", 56, sha256.New224},
	{"sha256", 64, sha256.New}, {"sha384", 96, sha512.New384}, {"sha512", 128, sha512.New},
}

const algorithmNames = "md5, sha1, sha224, sha256, sha384 or sha512"

// Hash reads content to its end. The type defaults to sha256.
func Hash(content io.Reader, hashType string) (Sum, error) {
	for _, algorithm := range algorithms {
		if algorithm.name == strings.ToLower(cmp.Or(hashType, "sha256")) {
			digest := algorithm.create()
			_, err := io.Copy(digest, content)
			return Sum{Type: algorithm.name, Hex: hex.EncodeToString(digest.Sum(nil))}, err
		}
	}
	return Sum{}, fmt.Errorf("'%s' is not a hash type; use %s", hashType, algorithmNames)
}

// HashFile is Hash for a file.
func HashFile(path, hashType string) (Sum, error) {
	file, err := os.Open(path)
	if err != nil {
		return Sum{}, err
	}
	defer func() { _ = file.Close() }()
	return Hash(file, hashType)
}

// bareSum reads a digest, whose length gives its type.
func bareSum(digest string) (Sum, bool) {
	if _, err := hex.DecodeString(digest); err == nil {
		for _, algorithm := range algorithms {
			if algorithm.digits == len(digest) {
				return Sum{Type: algorithm.name, Hex: strings.ToLower(digest)}, true
			}
		}
	}
	return Sum{}, false
}

// ParseSum reads a digest, on its own or as type=digest or type:digest.
func ParseSum(text string) (Sum, error) {
	at := strings.IndexAny(text, "=:")
	sum, ok := bareSum(strings.TrimSpace(text[at+1:]))
	if !ok {
		return Sum{}, fmt.Errorf("the hash '%.140s' is invalid: give a whole %s digest, as type=digest or on its own, or the path or URL of a file of hashes", text, algorithmNames)
	}
	if named := strings.TrimSpace(text[:max(at, 0)]); at >= 0 && !strings.EqualFold(named, sum.Type) {
		return Sum{}, fmt.Errorf("the hash is labelled '%s', but has the length of %s", named, sum.Type)
	}
	return sum, nil
}
