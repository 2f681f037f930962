package fetch

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/brine-sh/brine/internal/sys/hashes"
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
	return fmt.Errorf("specified %s checksum for %s (%s) does not match actual checksum (%s)", s.Type, source,
		s.Hex, actual.Hex)
}

// typeByDigits gives the type of a digest in hex by its length.
var typeByDigits = map[int]string{32: "md5", 40: "sha1", 56: "sha224", 64: "sha256", 96: "sha384", 128: "sha512"}

const algorithmNames = "md5, sha1, sha224, sha256, sha384 or sha512"

// Hash reads content to its end. The type defaults to sha256.
func Hash(content io.Reader, hashType string) (Sum, error) {
	hashType = strings.ToLower(cmp.Or(hashType, "sha256"))
	digest, err := hashes.Hex(hashType, content)
	return Sum{Type: hashType, Hex: digest}, err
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
	hashType, known := typeByDigits[len(digest)]
	if _, err := hex.DecodeString(digest); err != nil || !known {
		return Sum{}, false
	}
	return Sum{Type: hashType, Hex: strings.ToLower(digest)}, true
}

// ParseSum reads a digest, on its own or as type=digest or type:digest.
func ParseSum(text string) (Sum, error) {
	at := strings.IndexAny(text, "=:")
	sum, ok := bareSum(strings.TrimSpace(text[at+1:]))
	if !ok {
		return Sum{}, fmt.Errorf(
			"the hash '%.140s' is invalid: give a whole %s digest, as type=digest or on its own, "+
				"or the path or URL of a file of hashes",
			text, algorithmNames)
	}
	if named := strings.TrimSpace(text[:max(at, 0)]); at >= 0 && !strings.EqualFold(named, sum.Type) {
		return Sum{}, fmt.Errorf("the hash is labelled '%s', but has the length of %s", named, sum.Type)
	}
	return sum, nil
}
