package awsapi

import (
	"crypto/rsa"
	"crypto/x509"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"github.com/smallstep/pkcs7"
)

//go:embed certificates.pem
var publicCertificates string

// PublicCertificate returns the certificate that AWS publishes for a region's identity documents, or nil for a region
// that is newer than this program.
func PublicCertificate(region string) (*x509.Certificate, error) {
	_, following, _ := strings.Cut(publicCertificates, "\n"+region+"\n")
	block, _ := pem.Decode([]byte(following))
	if block == nil {
		return nil, nil
	}
	return x509.ParseCertificate(block.Bytes)
}

// Identity is what AWS has signed about an instance. It never expires, and any process on the instance can read it.
type Identity struct {
	Account  string `json:"accountId"`
	Region   string `json:"region"`
	Instance string `json:"instanceId"`
}

// VerifyIdentity checks an rsa2048 document, in BER or DER, against the certificates of the region that it names.
func VerifyIdentity(signed string, certificates map[string][]*x509.Certificate) (identity Identity, err error) {
	// The parser indexes into its input, and this comes from anyone.
	defer func() {
		if recover() != nil {
			identity, err = Identity{}, errors.New("the identity document is malformed")
		}
	}()
	encoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(signed), ""))
	if err != nil {
		return Identity{}, errors.New("the identity document is not base64")
	}
	envelope, err := pkcs7.Parse(encoded)
	if err != nil {
		return Identity{}, fmt.Errorf("the identity document is malformed: %v", err)
	}
	if json.Unmarshal(envelope.Content, &identity) != nil || identity.Instance == "" {
		return Identity{}, errors.New("what is signed is not an identity document")
	}
	// A certificate that came with the signature proves nothing.
	if envelope.Certificates = certificates[identity.Region]; len(envelope.Certificates) == 0 {
		return Identity{}, fmt.Errorf("no group in the region %.40q enrols by identity document", identity.Region)
	}
	if err := envelope.Verify(); err != nil {
		return Identity{}, fmt.Errorf("the identity document is not signed by AWS's certificate for %s: %v",
			identity.Region, err)
	}
	return identity, nil
}

// CheckIdentityCertificate tells the certificate for rsa2048 from the two weaker ones that AWS lists beside it.
func CheckIdentityCertificate(certificate *x509.Certificate) error {
	if key, isRSA := certificate.PublicKey.(*rsa.PublicKey); !isRSA || key.N.BitLen() < 2048 {
		return errors.New("this is AWS's DSA or RSA certificate; take the one headed RSA-2048")
	}
	return nil
}
