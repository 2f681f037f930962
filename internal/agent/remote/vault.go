package remote

import (
	"context"

	"github.com/brine-sh/brine/internal/wire"
)

// Vault implements wire.Vault.
func (c *Client) Vault(ctx context.Context, request wire.VaultRequest) (reply wire.VaultReply, err error) {
	err = c.askForJob(ctx, wire.PathVault, request, &reply)
	return reply, err
}
