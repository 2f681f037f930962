package trust

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/brine-sh/brine/internal/wire"
)

func readBlock(path string) (*pem.Block, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	block, _ := pem.Decode(data)
	if block == nil {
		return nil, fmt.Errorf("%s holds no PEM key", path)
	}
	return block, nil
}

// ReadSaltPrivateKey reads a minion.pem or master.pem.
func ReadSaltPrivateKey(path string) (*rsa.PrivateKey, error) {
	block, err := readBlock(path)
	if err != nil {
		return nil, err
	}
	if strings.Contains(block.Type+block.Headers["Proc-Type"], "ENCRYPTED") {
		return nil, fmt.Errorf("%s has a passphrase; use a copy without one", path)
	}
	var parsed any
	if parsed, err = x509.ParsePKCS1PrivateKey(block.Bytes); err != nil {
		parsed, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	}
	key, isRSA := parsed.(*rsa.PrivateKey)
	if err != nil || !isRSA {
		return nil, fmt.Errorf("%s is not an RSA private key", path)
	}
	return key, nil
}

// ReadSaltPublicKey returns a public key's file in one spelling, which has the fingerprint that salt-key shows.
func ReadSaltPublicKey(path string) (string, error) {
	block, err := readBlock(path)
	if err != nil {
		return "", err
	}
	key := parsePublic(block)
	if key == nil {
		return "", fmt.Errorf("%s is not an RSA public key", path)
	}
	return wire.EncodePublicKey(key)
}

func parsePublic(block *pem.Block) *rsa.PublicKey {
	if block == nil {
		return nil
	}
	if key, err := x509.ParsePKCS1PublicKey(block.Bytes); err == nil {
		return key
	}
	parsed, _ := x509.ParsePKIXPublicKey(block.Bytes)
	key, _ := parsed.(*rsa.PublicKey)
	return key
}

func decodePublic(text string) *rsa.PublicKey {
	block, _ := pem.Decode([]byte(text))
	return parsePublic(block)
}

// IsSaltKey tells a minion's key from an agent's.
func IsSaltKey(publicKey string) bool { return decodePublic(publicKey) != nil }

// statement is what a proof signs. Salt signs nothing that begins so.
func statement(offer wire.KeyOffer) []byte {
	sum := sha256.Sum256([]byte("brine agent key\x00" + offer.ID + "\x00" + offer.PublicKey))
	return sum[:]
}

// ProveSaltKey signs an offer's id and key with the minion's key.
func ProveSaltKey(key *rsa.PrivateKey, offer wire.KeyOffer) ([]byte, error) {
	return rsa.SignPSS(rand.Reader, key, crypto.SHA256, statement(offer), nil)
}

// VerifySaltProof checks an offer's proof against the minion's public key.
func VerifySaltProof(publicKey string, offer wire.KeyOffer) error {
	key := decodePublic(publicKey)
	if key == nil {
		return errors.New("it is not a Salt key")
	}
	return rsa.VerifyPSS(key, crypto.SHA256, statement(offer), offer.SaltProof, nil)
}
