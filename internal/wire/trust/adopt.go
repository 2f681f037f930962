package trust

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
)

// Adopt makes a Salt master's key the first of a lineage, so that whoever knows that key trusts the server. It adds
// the server's first key again, signed by the master's, and then the master's own. The private key is not kept.
func Adopt(blocks []byte, master *rsa.PrivateKey) ([]byte, error) {
	pair, err := tls.X509KeyPair(blocks, blocks)
	if err != nil {
		return nil, err
	}
	chain, err := x509.ParseCertificates(bytes.Join(pair.Certificate, nil))
	if err != nil {
		return nil, err
	}
	first := chain[len(chain)-1]
	if master.PublicKey.Equal(first.PublicKey) {
		return blocks, nil
	} else if _, adopted := first.PublicKey.(*rsa.PublicKey); adopted {
		return nil, errors.New("another Salt master's key vouches for this server already")
	}
	for _, key := range []any{first.PublicKey, &master.PublicKey} {
		certificate, err := x509.CreateCertificate(rand.Reader, newTemplate(), newTemplate(), key, master)
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})...)
	}
	return blocks, nil
}
