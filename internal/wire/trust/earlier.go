package trust

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/pem"
	"fmt"
)

// KeyName is the TLS server name under which a server shows this key, given in DER, even after its rotation. It is
// for curl, which can pin a key but cannot follow a lineage. Only a client that asks by this name gets an earlier key.
func KeyName(publicKey []byte) string {
	sum := sha256.Sum256(publicKey)
	return fmt.Sprintf("%x.brine.invalid", sum[:16])
}

// ByKeyName returns each certificate of a lineage whose private key is kept.
func ByKeyName(blocks []byte) (map[string]*tls.Certificate, error) {
	certificates, named := blocksOf(blocks, "CERTIFICATE"), map[string]*tls.Certificate{}
	// Both lists start with the latest.
	for i, key := range blocksOf(blocks, "PRIVATE KEY") {
		pair, err := tls.X509KeyPair(certificates[i], key)
		if err != nil {
			return nil, err
		}
		named[KeyName(pair.Leaf.RawSubjectPublicKeyInfo)] = &pair
	}
	return named, nil
}

func blocksOf(blocks []byte, kind string) (found [][]byte) {
	for block, rest := pem.Decode(blocks); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == kind {
			found = append(found, pem.EncodeToMemory(block))
		}
	}
	return found
}
