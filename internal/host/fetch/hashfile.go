package fetch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Names are what a file of hashes may call a source, in order of preference. Any may be empty.
type Names struct {
	// HashName is the state's source_hash_name, and Dest the path that it manages.
	HashName, Dest string
}

const maxHashFile = 64 << 20

// Sum resolves the choice's source_hash: a digest, or a file of hashes in any kind of source. With none it returns
// the zero Sum. A file of hashes must have the signature that the options ask for.
func (c Choice) Sum(call *module.Call, env string, names Names, options Options) (Sum, error) {
	isFile := strings.HasPrefix(c.Hash, "/") || strings.Contains(c.Hash, "://")
	switch {
	case !isFile && options.Signing.SignsHashes():
		return Sum{}, errors.New("'source_hash_sig' needs a 'source_hash' that names a file of hashes")
	case c.Hash == "":
		return Sum{}, nil
	case !isFile:
		return ParseSum(c.Hash)
	}
	source, err := Parse(c.Hash, env)
	if err != nil {
		return Sum{}, fmt.Errorf("source_hash: %w", err)
	}
	text, err := source.readHashFile(call, env, options)
	if err != nil {
		return Sum{}, fmt.Errorf("source_hash: %w", err)
	}
	sum := PickSum(text, "", c.Path, names)
	if sum.IsZero() {
		return sum, fmt.Errorf("source_hash: %s holds no hash for %s; source_hash_name can name the entry",
			source, c.Source)
	}
	return sum, nil
}

func (s Source) readHashFile(call *module.Call, env string, options Options) (string, error) {
	found, err := s.Get(call, Options{Insecure: options.Insecure})
	if err != nil {
		return "", err
	}
	if options.Signing.SignsHashes() {
		return options.signedText(call, env, found.Path)
	}
	return readText(found.Path)
}

var blankLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\n[ \t\r]*\n`) })

// signedText returns the part of a file that a signature vouches for.
func (o Options) signedText(call *module.Call, env, path string) (string, error) {
	signature := o.Signing.HashSignature
	if err := o.verify(call, env, path, signature); err != nil {
		return "", fmt.Errorf("its signature could not be verified: %w", err)
	}
	text, err := readText(path)
	if strings.HasPrefix(strings.TrimSpace(text), "-----BEGIN PGP SIGNED") {
		// The headers of the armour are not signed, and could hold a hash.
		text = blankLine().Split(strings.TrimSpace(text)+"\n\n", 2)[1]
		text, _, _ = strings.Cut(text, "\n-----BEGIN PGP ")
	}
	return text, err
}

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, maxHashFile))
	return charset.Text(text), err
}

// PickSum finds the line of a file of hashes that names a source's path. If none does it takes the first hash, as Salt
// does. Only hashes of hashType count, unless that is empty.
func PickSum(text, hashType, source string, names Names) Sum {
	wanted := []string{names.HashName, path.Base(names.Dest), path.Base(source)}
	best, bestRank := Sum{}, len(wanted)+1
	for line := range strings.Lines(text) {
		sum, rank := firstSum(line), 0
		for rank < len(wanted) && !mentions(strings.TrimSpace(line), wanted[rank]) {
			rank++
		}
		if !sum.IsZero() && (hashType == "" || hashType == sum.Type) && rank < bestRank {
			best, bestRank = sum, rank
		}
	}
	return best
}

func firstSum(line string) Sum {
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}) {
		if sum, ok := bareSum(word); ok {
			return sum
		}
	}
	return Sum{}
}

// mentions knows the layouts "digest  name", "name  digest" and "SHA256 (name) = digest".
func mentions(line, name string) bool {
	if name == "" || name == "." {
		return false
	}
	if before, ok := strings.CutSuffix(line, name); ok && before != "" {
		return strings.ContainsAny(before[len(before)-1:], " \t\\/*")
	}
	first, _, _ := strings.Cut(strings.ReplaceAll(line, "\t", " "), " ")
	return first == name || strings.HasSuffix(first, "/"+name) || strings.Contains(line, "("+name+")")
}

// RequireCheck refuses a download that nothing would check, unless the state waives that.
func (c Choice) RequireCheck(waived bool) error {
	if c.Kind == Remote && c.Hash == "" && !waived {
		return fmt.Errorf(
			"unable to verify upstream hash of source file %s; set source_hash, "+
				"or set skip_verify or use_etag to True", c.Source)
	}
	return nil
}
