package host

import (
	"context"
	"sync"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/source/gitfs"
	"github.com/brine-sh/brine/internal/host/source/vault"
	"github.com/brine-sh/brine/internal/wire"
)

// Git returns the remotes behind the pillar and the state tree.
func (c *PillarCompiler) Git() *gitfs.Remotes { return c.git }

// Pillars returns the tree of pillar_roots.
func (c *PillarCompiler) Pillars() tree.Source { return c.pillars }

// Compile returns one agent's pillar. On a server it reads from Vault only what that agent's policies allow.
func (c *PillarCompiler) Compile(
	ctx context.Context, id string, grains *value.Dict, request wire.PillarRequest,
) (*value.Dict, error) {
	if c.onServer {
		ctx = vault.WithAccess(ctx, c.vaultAgent(ctx, id, grains))
	}
	return c.compileMarked(ctx, id, grains, request)
}

// VaultFor returns Vault for an agent's own requests.
func (c *PillarCompiler) VaultFor(ctx context.Context, id string, grains *value.Dict) wire.Vault {
	agent := c.vaultAgent(ctx, id, grains)
	agent.AsksItself = true
	return agent
}

// vaultAgent returns Vault under an agent's policies. The pillar that those may name is one that the agent has no say
// in: it has no override, and the default environment.
func (c *PillarCompiler) vaultAgent(ctx context.Context, id string, grains *value.Dict) *vault.Agent {
	return &vault.Agent{Opts: c.base.Opts,
		Subject: vault.Subject{ID: id, Grains: grains, Pillar: sync.OnceValues(func() (*value.Dict, error) {
			return c.CompileOwn(vault.WithAccess(ctx, vault.Closed{}), id, grains, wire.PillarRequest{})
		})}}
}
