package auth

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/store"
)

// PasswordBackends lists the backends that take a name and a password, for a login form.
func (s *Service) PasswordBackends() []string {
	return slices.Sorted(maps.Keys(s.backends))
}

// FormKey is a secret of one session, which its forms carry to show that they came from our own pages.
func (s *Service) FormKey(who *Identity) string {
	return s.mac("form key " + who.tokenID)
}

// mac derives a secret that every server, and no one else, can work out.
func (s *Service) mac(purpose string) string {
	mac := hmac.New(sha256.New, s.signingKey)
	mac.Write([]byte(purpose))
	return hex.EncodeToString(mac.Sum(nil))
}

// Agents returns those of the agents that are accepted, and on which the user may call something.
func (r *Reader) Agents(ctx context.Context, agents []*roster.Agent) []*roster.Agent {
	return slices.DeleteFunc(slices.Clone(agents), func(agent *roster.Agent) bool {
		return !agent.Accepted() || !r.seesAll && !r.who.rules.Reaches(r.service.roster.Subject(ctx, agent))
	})
}

// Undelivered lists the notifications that have not arrived, to a user who may read all that they can be about.
func (r *Reader) Undelivered(ctx context.Context, within time.Duration) ([]store.Undelivered, error) {
	if !r.seesAll {
		return nil, nil
	}
	return r.service.store.Undelivered(ctx, within)
}

// Presences tells which of the agents are connected, or which of all, if none is named.
func (r *Reader) Presences(ctx context.Context, agents ...string) (map[string]store.Presence, error) {
	return r.service.store.Presences(ctx, agents...)
}
