package wire

import (
	"context"

	"github.com/brine-sh/brine/internal/data/value"
)

// PathVault takes a VaultRequest, which the server makes of Vault under the agent's own policies.
const PathVault = "/vault"

// Vault reads and writes secrets. A Server may be one too.
type Vault interface {
	Vault(ctx context.Context, request VaultRequest) (VaultReply, error)
}

// The actions of a VaultRequest.
const (
	VaultRead   = "read"
	VaultList   = "list"
	VaultWrite  = "write"
	VaultDelete = "delete"
)

// VaultRequest names a secret as `vault kv` does, whatever the version of its store.
type VaultRequest struct {
	Action string      `json:"action"`
	Path   string      `json:"path"`
	Data   *value.Dict `json:"data,omitempty"`
	// StoredOnly withholds a read from an engine that makes its secrets on request, such as a database's logins.
	StoredOnly bool `json:"stored_only,omitempty"`
}

// VaultReply answers a VaultRequest.
type VaultReply struct {
	// Withheld says that StoredOnly kept the read from being made.
	Withheld bool `json:"withheld,omitempty"`
	// Data is nil if there is no such secret, or if Vault had nothing to say of a change.
	Data *value.Dict `json:"data,omitempty"`
	// Metadata comes with a secret from a store of version 2.
	Metadata *value.Dict `json:"metadata,omitempty"`
}
