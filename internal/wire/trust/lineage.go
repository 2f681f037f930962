// Package trust makes the server's own certificate, and lets whoever pinned an earlier key trust a later one.
//
// A server presents its certificate and then all its earlier ones. Each is signed by the key of the one after it, so
// an agent that was offline through any number of rotations can still follow.
package trust

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/wire"
)

// Peers pin the certificate's key, so its dates guard nothing; they only must not get in the way.
const certificateYears = 30

// Next returns a new certificate, the earlier ones, the new key and the earlier keys, as PEM blocks. Without a
// predecessor in that same form, the certificate signs itself.
func Next(predecessor []byte) ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := newTemplate()
	earlier := tls.Certificate{Leaf: template, PrivateKey: key}
	if predecessor != nil {
		if earlier, err = tls.X509KeyPair(predecessor, predecessor); err != nil {
			return nil, err
		}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, earlier.Leaf, &key.PublicKey, earlier.PrivateKey)
	if err != nil {
		return nil, err
	}
	var blocks []byte
	for _, each := range append([][]byte{certificate}, earlier.Certificate...) {
		blocks = append(blocks, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: each})...)
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	blocks = append(blocks, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...)
	return append(blocks, slices.Concat(blocksOf(predecessor, "PRIVATE KEY")...)...), err
}

func newTemplate() *x509.Certificate {
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "brine"},
		NotBefore:   time.Now().AddDate(0, 0, -1),
		NotAfter:    time.Now().AddDate(certificateYears, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		DNSNames:    []string{"localhost", "salt"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
	}
	if name, err := os.Hostname(); err == nil && !strings.ContainsFunc(name, func(r rune) bool { return r > '~' }) {
		template.DNSNames = append(template.DNSNames, name)
	}
	return template
}

// PublicKey returns a certificate's key as a PEM block.
func PublicKey(certificate *x509.Certificate) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: certificate.RawSubjectPublicKeyInfo}))
}

// Fingerprint returns the fingerprint of a certificate's key.
func Fingerprint(certificate *x509.Certificate) string {
	return wire.Fingerprint(PublicKey(certificate))
}

// Descends tells whether a peer's key is the one with this fingerprint, or succeeds it. Only brine's own certificates
// have successors: that an authority signed a certificate says nothing of who holds it.
func Descends(presented []*x509.Certificate, fingerprint string) bool {
	for i, certificate := range presented {
		if i > 0 {
			later := presented[i-1]
			if certificate.IsCA || certificate.CheckSignature(later.SignatureAlgorithm, later.RawTBSCertificate,
				later.Signature) != nil {
				return false
			}
		}
		if strings.EqualFold(Fingerprint(certificate), fingerprint) {
			return true
		}
	}
	return false
}
