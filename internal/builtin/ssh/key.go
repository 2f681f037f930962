package ssh

import (
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/host/fetch"
)

// A key is a line of authorized_keys, or of known_hosts, whose hosts stand where the options do.
type key struct {
	options               []string
	kind, base64, comment string
}

func isKind(word string) bool {
	return slices.ContainsFunc([]string{"ssh-", "ecdsa-", "sk-", "rsa-sha2-"}, func(prefix string) bool {
		return strings.HasPrefix(word, prefix)
	})
}

// fullKind expands the short names that Salt takes.
func fullKind(kind string) string {
	switch kind {
	case "r", "rsa":
		return "ssh-rsa"
	case "d", "dsa", "dss":
		return "ssh-dss"
	case "e", "ecdsa":
		return "ecdsa-sha2-nistp256"
	case "ed25519":
		return "ssh-ed25519"
	}
	return kind
}

// cutOptions reads up to the first space outside quotes, and divides that at the commas outside them.
func cutOptions(line string) (options []string, rest string) {
	quoted, start := false, 0
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && quoted:
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && c == ',':
			options, start = append(options, line[start:i]), i+1
		case !quoted && (c == ' ' || c == '\t'):
			return append(options, line[start:i]), line[i:]
		}
	}
	return append(options, line[start:]), ""
}

func parseKey(line string) (k key, ok bool) {
	line = strings.TrimSpace(line)
	if fields := strings.Fields(line); len(fields) < 2 || line[0] == '#' {
		return k, false
	} else if !isKind(fields[0]) || isKind(fields[1]) {
		k.options, line = cutOptions(line)
	}
	fields := strings.Fields(line)
	if len(fields) < 2 || !isKind(fields[0]) {
		return k, false
	}
	_, comment, _ := strings.Cut(line, fields[1])
	k.kind, k.base64, k.comment = fields[0], fields[1], strings.TrimSpace(comment)
	return k, true
}

func (k key) String() string {
	return strings.TrimSpace(strings.Join([]string{strings.Join(k.options, ","), k.kind, k.base64, k.comment}, " "))
}

// check makes sure that the key is one line, and reads back as itself.
func (k key) check() error {
	again, ok := parseKey(k.String())
	_, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(k.base64, "="))
	if !ok || err != nil || again.base64 != k.base64 || strings.ContainsAny(k.String(), "\r\n") {
		//nolint:staticcheck // Salt's words.
		return errors.New("Invalid public ssh key, most likely has spaces or invalid syntax")
	}
	return nil
}

type hashArg struct {
	HashType string `arg:"fingerprint_hash_type" default:"sha256" help:"The hash that fingerprints use."`
}

// fingerprint is in Salt's form: hexadecimal pairs with colons between them.
func (h hashArg) fingerprint(k key) (string, error) {
	sum, err := fetch.Hash(base64.NewDecoder(base64.RawStdEncoding,
		strings.NewReader(strings.TrimRight(k.base64, "="))), strings.ToLower(h.HashType))
	var pairs []string
	for pair := range slices.Chunk([]byte(sum.Hex), 2) {
		pairs = append(pairs, string(pair))
	}
	return strings.Join(pairs, ":"), err
}
