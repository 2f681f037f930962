package trust

import (
	"crypto/x509"
	"fmt"
	"path/filepath"

	"github.com/brine-sh/brine/internal/data/charset"
)

// SystemCA, as the setting server_ca, stands for the machine's own authorities.
const SystemCA = "system"

// CAFile returns the setting server_ca with its path, if it is one, made whole.
func CAFile(setting, configDir string) string {
	if setting == "" || setting == SystemCA || filepath.IsAbs(setting) {
		return setting
	}
	return filepath.Join(configDir, setting)
}

// ReadAuthorities returns the certificates of a PEM file, to verify servers with.
func ReadAuthorities(path string) (*x509.CertPool, error) {
	text, err := charset.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return ParseAuthorities(path, text)
}

// ParseAuthorities is ReadAuthorities for a file that has been read. The name is for the error.
func ParseAuthorities(name, text string) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM([]byte(text)) {
		return nil, fmt.Errorf("%s holds no PEM certificate", name)
	}
	return pool, nil
}
