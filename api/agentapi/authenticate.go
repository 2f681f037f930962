package agentapi

import (
	"context"
	"crypto/ed25519"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/wire"
)

const clockLeeway = time.Minute

// tokenCache remembers each agent's latest token, since an agent uses one for minutes and checking it is costly.
type tokenCache struct {
	mutex   sync.Mutex
	byToken map[string]verifiedToken
	latest  map[string]string
}

type verifiedToken struct {
	agent, publicKey string
	expires          time.Time
	capability       int
}

func (c *tokenCache) find(token string) verifiedToken {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.byToken[token]
}

func (c *tokenCache) add(token string, verified verifiedToken) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.byToken == nil {
		c.byToken, c.latest = map[string]verifiedToken{}, map[string]string{}
	}
	delete(c.byToken, c.latest[verified.agent])
	c.byToken[token], c.latest[verified.agent] = verified, token
}

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func badToken(err error) error {
	return &wire.Failure{Code: wire.CodeBadToken, Message: "the agent's token is refused: " + err.Error()}
}

func (s *server) authenticate(r *http.Request) (fleet.Link, error) {
	token := bearer(r)
	known := s.tokens.find(token)
	if time.Now().Before(known.expires) {
		if agent, err := s.Roster.Cached(r.Context(), known.agent); err != nil {
			return fleet.Link{}, err
		} else if agent.Accepted() && agent.PublicKey == known.publicKey {
			return s.linkFor(known), nil
		}
	}
	return s.checkToken(r.Context(), token)
}

func (s *server) checkToken(ctx context.Context, token string) (fleet.Link, error) {
	var claims wire.Claims
	if _, _, err := jwt.NewParser().ParseUnverified(token, &claims); err != nil {
		return fleet.Link{}, badToken(err)
	}
	agent, err := s.Roster.Cached(ctx, claims.Subject)
	if err != nil {
		return fleet.Link{}, err
	}
	if !agent.Accepted() {
		return fleet.Link{}, fleet.ErrKeyNotAccepted
	}
	if err := verify(token, agent.Agent, agent.Verifier()); errors.Is(err, jwt.ErrTokenSignatureInvalid) {
		return fleet.Link{}, fleet.ErrKeyNotAccepted
	} else if err != nil {
		return fleet.Link{}, badToken(err)
	}
	verified := verifiedToken{agent.Agent, agent.PublicKey, claims.ExpiresAt.Time, claims.Capability}
	s.tokens.add(token, verified)
	return s.linkFor(verified), nil
}

func (s *server) linkFor(token verifiedToken) fleet.Link {
	link := s.Fleet.Link(token.agent, token.publicKey)
	link.Capability = token.capability
	return link
}

func verify(token, agent string, key ed25519.PublicKey) error {
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return key, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodEdDSA.Alg()}), jwt.WithAudience(wire.Audience),
		jwt.WithSubject(agent), jwt.WithExpirationRequired(), jwt.WithLeeway(clockLeeway))
	if err == nil && time.Until(claims.ExpiresAt.Time) > wire.TokenLife+clockLeeway {
		return errors.New("it expires too far in the future")
	}
	return err
}

// offer is the one route for agents that are not accepted. The token proves that they hold the key that they offer.
func (s *server) offer(w http.ResponseWriter, r *http.Request) error {
	offer, err := decode[wire.KeyOffer](w, r, largestOffer)
	if err != nil {
		return err
	}
	key, err := wire.DecodePublicKey(offer.PublicKey)
	if err != nil {
		return invalid(err)
	}
	if err := verify(bearer(r), offer.ID, key); err != nil {
		return badToken(err)
	}
	state, err := s.Fleet.Offer(r.Context(), offer)
	if err != nil {
		return err
	}
	return send(w, http.StatusOK, wire.KeyStatus{State: state})
}
