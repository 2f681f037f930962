package remote

import (
	"context"
	"crypto/ed25519"
	"io"

	"github.com/brine-sh/brine/internal/wire"
)

// RotateKey replaces the agent's key, here and on the server. If it fails part-way, followRotation mends that.
func (c *Client) RotateKey(ctx context.Context) error {
	next, err := c.options.Identity.NextKey()
	if err != nil {
		return err
	}
	public, err := wire.EncodePublicKey(next.Public())
	if err != nil {
		return err
	}
	if err := c.askForJob(ctx, wire.PathRotate, wire.KeyOffer{ID: c.options.ID, PublicKey: public}, nil); err != nil {
		return err
	}
	// Refused under the old key, this request has followRotation take up the new one.
	return c.askForJob(ctx, wire.PathSettings, struct{}{}, nil)
}

// followRotation is for when the server has refused a key. It looks on disk for a later one that the server takes,
// and tells whether there is now another key to sign with.
func (c *Client) followRotation(ctx context.Context, address string, refused ed25519.PublicKey) bool {
	keys := c.options.Identity
	unlock, err := keys.Lock()
	if err != nil {
		return false
	}
	defer unlock()
	if keys.HasNextKey() {
		next, err := keys.NextKey()
		if err == nil && c.post(ctx, c.signer.with(next), address, wire.PathSettings, jsonBody([]byte("{}")),
			func(io.Reader) error { return nil }) == nil {
			err = keys.Promote()
		}
		if err != nil {
			c.options.Log.Error("cannot take up the agent's new key", "error", err)
		}
	}
	latest, err := keys.Key()
	if err != nil || refused.Equal(latest.Public()) {
		return false
	}
	c.signer.use(latest)
	return true
}
