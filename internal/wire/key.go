package wire

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const longestID = 255

// CheckID tells why id cannot name an agent. An id goes into tags, lists of targets and terminals.
func CheckID(id string) error {
	switch {
	case id == "" || len(id) > longestID:
		return fmt.Errorf("an id must have 1 to %d bytes", longestID)
	case id == "." || id == ".." || strings.ContainsAny(id, `/\,*?[`):
		return fmt.Errorf(`the id %q is not allowed: it may not be . or .., nor hold any of / \ , * ? [`, id)
	case !utf8.ValidString(id) || strings.ContainsFunc(id, func(r rune) bool { return !unicode.IsPrint(r) }):
		return fmt.Errorf("the id %q holds a character that cannot be printed", id)
	}
	return nil
}

// EncodePublicKey returns a key as the PEM block of a KeyOffer.
func EncodePublicKey(key any) (string, error) {
	der, err := x509.MarshalPKIXPublicKey(key)
	if err != nil {
		return "", err
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})), nil
}

// DecodePublicKey reads an agent's key from its PEM block.
func DecodePublicKey(text string) (ed25519.PublicKey, error) {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil, errors.New("the public key is not a PEM block")
	}
	parsed, err := x509.ParsePKIXPublicKey(block.Bytes)
	if err != nil {
		return nil, fmt.Errorf("the public key cannot be read: %w", err)
	}
	key, ok := parsed.(ed25519.PublicKey)
	if !ok {
		return nil, errors.New("the public key is not an Ed25519 key")
	}
	return key, nil
}

// Fingerprint is Salt's fingerprint of a PEM block: the SHA-256 of the lines between its first and last, in pairs.
// It serves for agents' keys, and for the server's key that an agent pins.
func Fingerprint(pemText string) string {
	hash := sha256.New()
	for line := range strings.Lines(strings.ReplaceAll(pemText, "\r\n", "\n")) {
		if strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "-----") {
			hash.Write([]byte(line))
		}
	}
	return strings.ReplaceAll(fmt.Sprintf("% x", hash.Sum(nil)), " ", ":")
}
