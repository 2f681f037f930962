// Package hashutil computes digests, signatures and base64.
package hashutil

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
	"github.com/brine-sh/brine/internal/sys/hashes"
)

// Functions returns the hashutil functions.
func Functions() []*module.Function {
	const signed = "{string: body, shared_secret: key, challenge_hmac: "
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "hashutil.digest", Summary: "Return the hash of text, in hex.",
			Example: "{instr: hello, checksum: sha256}",
		}, digest),
		module.Declare(decl.Doc{
			Name: "hashutil.digest_file", Summary: "Return the hash of a file, in hex.", Example: "{infile: /etc/motd}",
		}, digestFile),
		fixedDigest("md5"), fixedDigest("sha256"), fixedDigest("sha512"),
		module.Declare(decl.Doc{
			Name: "hashutil.base64_b64encode", Summary: "Return text in base64, on one line.", Example: "{instr: hello}",
		}, encode),
		module.Declare(decl.Doc{
			Name: "hashutil.base64_encodestring", Summary: "Return text in base64, in lines of 76 characters.",
			Example: "{instr: hello}",
		}, encodeLines),
		module.Declare(decl.Doc{
			Name: "hashutil.base64_encodefile", Summary: "Return a file in base64, in lines of 76 characters.",
			Example: "{fname: /etc/motd}",
		}, encodeFile),
		module.Declare(decl.Doc{
			Name: "hashutil.base64_b64decode", Summary: "Decode base64.", Example: "{instr: aGVsbG8=}",
		}, decode).Alias("hashutil.base64_decodestring"),
		module.Declare(decl.Doc{
			Name: "hashutil.base64_decodefile", Summary: "Decode base64 into a file.",
			Example: "{instr: aGVsbG8=, outfile: /tmp/hello}",
		}, decodeFile),
		module.Declare(decl.Doc{
			Name: "hashutil.hmac_compute", Summary: "Return the HMAC-SHA256 of text, in hex.",
			Example: "{string: body, shared_secret: key}",
		}, computeHMAC),
		module.Declare(decl.Doc{
			Name: "hashutil.hmac_signature", Summary: "Check an HMAC-SHA256 that is given in base64.",
			Example: signed + "c2ln}",
		}, checkHMAC),
		module.Declare(decl.Doc{
			Name: "hashutil.github_signature", Summary: "Check a signature of the form sha256=HEX.",
			Example: signed + "sha256=00}",
		}, checkGitHub),
	}
}

// Digest returns the named hash of text, in hex.
func Digest(name, text string) (string, error) {
	return hashes.Hex(name, strings.NewReader(text))
}

type input struct {
	Text value.Text `arg:"instr,required" help:"The text."`
}

type checksum struct {
	Name string `arg:"checksum" default:"md5" help:"md5, sha1, sha224, sha256, sha384 or sha512."`
}

func fixedDigest(name string) *module.Function {
	doc := decl.Doc{
		Name: "hashutil." + name + "_digest", Summary: "Return the " + name + " hash of text, in hex.",
		Example: "{instr: hello}",
	}
	return module.Declare(doc, func(_ *module.Call, args input) (any, error) { return Digest(name, args.Text.S) })
}

func digest(_ *module.Call, args struct {
	input
	checksum
}) (any, error) {
	return Digest(args.Name, args.Text.S)
}

func digestFile(_ *module.Call, args struct {
	Path string `arg:"infile,required" help:"The file."`
	checksum
}) (any, error) {
	file, err := os.Open(args.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return hashes.Hex(args.Name, file)
}

func encode(_ *module.Call, args input) (any, error) {
	return args.Text.Derive(base64.StdEncoding.EncodeToString([]byte(args.Text.S))), nil
}

func encodeLines(_ *module.Call, args input) (any, error) {
	return args.Text.Derive(inLines([]byte(args.Text.S))), nil
}

func encodeFile(_ *module.Call, args struct {
	Path string `arg:"fname,required" help:"The file."`
}) (any, error) {
	data, err := os.ReadFile(args.Path)
	return inLines(data), err
}

const bytesPerLine = 57

func inLines(data []byte) string {
	var lines []byte
	for part := range slices.Chunk(data, bytesPerLine) {
		lines = append(base64.StdEncoding.AppendEncode(lines, part), '\n')
	}
	return string(lines)
}

func decoded(text string) ([]byte, error) {
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
	if err != nil {
		return nil, fmt.Errorf("the text is not base64: %w", err)
	}
	return data, nil
}

func decode(_ *module.Call, args input) (any, error) {
	data, err := decoded(args.Text.S)
	if utf8.Valid(data) || args.Text.IsMarked() {
		return args.Text.Derive(string(data)), err
	}
	return data, err
}

func decodeFile(_ *module.Call, args struct {
	input
	Path string `arg:"outfile,required" help:"The file to write."`
}) (any, error) {
	data, err := decoded(args.Text.S)
	if err != nil {
		return nil, err
	}
	return true, atomicfile.Rewrite(args.Path, data, 0o644)
}

type signing struct {
	Message string `arg:"string,required" help:"The text that is signed."`
	Secret  string `arg:"shared_secret,required" help:"The key."`
}

func (s signing) sum(start func() hash.Hash) []byte {
	state := hmac.New(start, []byte(s.Secret))
	state.Write([]byte(s.Message))
	return state.Sum(nil)
}

type challenge struct {
	signing
	Signature string `arg:"challenge_hmac,required" help:"The signature to check."`
}

func computeHMAC(_ *module.Call, args signing) (any, error) {
	return hex.EncodeToString(args.sum(sha256.New)), nil
}

func checkHMAC(_ *module.Call, args challenge) (any, error) {
	return hmac.Equal([]byte(base64.StdEncoding.EncodeToString(args.sum(sha256.New))), []byte(args.Signature)), nil
}

func checkGitHub(_ *module.Call, args challenge) (any, error) {
	name, signature, ok := strings.Cut(args.Signature, "=")
	if !ok {
		return nil, errors.New("the signature must have the form sha256=HEX")
	}
	start, err := hashes.Lookup(name)
	if err != nil {
		return nil, err
	}
	return hmac.Equal([]byte(hex.EncodeToString(args.sum(start))), []byte(signature)), nil
}
