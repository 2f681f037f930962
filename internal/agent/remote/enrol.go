package remote

import (
	"context"

	"github.com/brine-sh/brine/internal/wire"
)

// Enrol has the key accepted on an instance's identity document, and returns the id that the server gives. The
// client's own must be wire.Enrolling.
func (c *Client) Enrol(ctx context.Context, identity string) (string, error) {
	key, err := wire.EncodePublicKey(c.signer.key.Public())
	if err != nil {
		return "", err
	}
	var enrolled wire.Enrolled
	err = c.withRetries(ctx, func() error {
		return c.ask(ctx, wire.PathEnrol, wire.Enrolment{PublicKey: key, Identity: identity}, &enrolled)
	})
	return enrolled.ID, err
}

// Join has the key accepted on the join token.
func (c *Client) Join(ctx context.Context) error {
	return c.withRetries(ctx, func() error {
		state, err := c.offer(ctx, 0)
		if err == nil && state != wire.KeyAccepted {
			err = c.notAccepted(state)
		}
		return err
	})
}
