package agentapi

import (
	"context"
	"net/http"
	"strings"

	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

const longestJID = 32

// readingForJob lets trees know the job that a request names.
func readingForJob(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		jid := r.Header.Get(wire.JobHeader)
		if jid != "" && len(jid) <= longestJID && strings.Trim(jid, "0123456789") == "" {
			r = r.WithContext(tree.WithReader(r.Context(), jid))
		}
		next.ServeHTTP(w, r)
	})
}

// VaultFor returns Vault under an agent's policies.
type VaultFor func(ctx context.Context, id string, grains *value.Dict) wire.Vault

func (s *server) vault(link fleet.Link, ctx context.Context, request wire.VaultRequest) (wire.VaultReply, error) {
	if err := link.Require(wire.Masking); err != nil {
		return wire.VaultReply{}, err
	}
	agent, err := link.Self(ctx)
	if err != nil {
		return wire.VaultReply{}, err
	}
	reply, err := s.Vault(ctx, agent.Agent, agent.Grains()).Vault(ctx, request)
	if err != nil && ctx.Err() == nil {
		err = invalid(err)
	}
	return reply, err
}

func (s *server) tops(link fleet.Link, ctx context.Context, _ struct{}) (*value.Dict, error) {
	return link.Tops(ctx, s.Tops)
}
