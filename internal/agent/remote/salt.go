package remote

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/trust"
)

// saltProof is nil on a host that has no minion's key.
func (c *Client) saltProof(offer wire.KeyOffer) (proof []byte) {
	if c.options.SaltKeys == "" {
		return nil
	}
	key, err := trust.ReadSaltPrivateKey(filepath.Join(c.options.SaltKeys, "minion.pem"))
	if err == nil {
		proof, err = trust.ProveSaltKey(key, offer)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.options.Log.Warn("the minion's Salt key cannot vouch for this agent", "cause", err)
	}
	return proof
}

// verifyBySalt stands in for trust at first contact, on a host whose minion knows a master.
func (t *verifier) verifyBySalt(presented []*x509.Certificate) error {
	if t.saltKeys == "" {
		return nil
	}
	path := filepath.Join(t.saltKeys, "minion_master.pub")
	master, err := trust.ReadSaltPublicKey(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return &untrustedError{reason: err.Error()}
	case !trust.Descends(presented, wire.Fingerprint(master)):
		return &untrustedError{reason: fmt.Sprintf(
			"the Salt master whose key is in %s has not vouched for it; run `brine migrate` on the server, "+
				"or set server_finger", path)}
	}
	return nil
}
