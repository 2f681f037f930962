package server

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/atomicfile"
)

// Agents pin the certificate's key, so its dates guard nothing; they only must not get in the way.
const certificateYears = 30

// addCertificate takes the certificate from the database, so that agents can pin one key for all servers.
func (s *server) addCertificate(ctx context.Context) error {
	both, err := s.store.Secret(ctx, "tls", newCertificate)
	if err == nil {
		s.certificate, err = tls.X509KeyPair(both, both)
	}
	return err
}

// newCertificate returns a self-signed certificate and its key, as PEM blocks.
func newCertificate() ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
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
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	return append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...), err
}

// nodeID tells this server from others with the same host name. It lasts as long as the journal beside it.
func nodeID(dataDir string) (string, error) {
	path := filepath.Join(dataDir, "node_id")
	known, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return strings.TrimSpace(string(known)), err
	}
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return "", err
	}
	id := rand.Text()
	return id, atomicfile.Write(path, []byte(id+"\n"), 0o600)
}
