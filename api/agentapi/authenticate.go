package agentapi

import (
	"crypto/ed25519"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/brine-sh/brine/internal/fleet"
	"github.com/brine-sh/brine/internal/wire"
)

const clockLeeway = time.Minute

// tokenCache remembers each agent's latest token, since an agent uses one for minutes and checking it is costly.
type tokenCache struct {
	byAgent sync.Map
}

type verifiedToken struct {
	token, publicKey string
	expires          time.Time
}

func (c *tokenCache) holds(agent, token, publicKey string) bool {
	known, ok := c.byAgent.Load(agent)
	verified, _ := known.(verifiedToken)
	return ok && verified.token == token && verified.publicKey == publicKey && time.Now().Before(verified.expires)
}

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func badToken(err error) error {
	return &wire.Failure{Code: wire.CodeBadToken, Message: "the agent's token is refused: " + err.Error()}
}

func (s *server) authenticate(r *http.Request) (fleet.Link, error) {
	token := bearer(r)
	var claims jwt.RegisteredClaims
	if _, _, err := jwt.NewParser().ParseUnverified(token, &claims); err != nil {
		return fleet.Link{}, badToken(err)
	}
	agent, err := s.Roster.Cached(r.Context(), claims.Subject)
	if err != nil {
		return fleet.Link{}, err
	}
	if !agent.Accepted() {
		return fleet.Link{}, fleet.ErrKeyNotAccepted
	}
	if !s.tokens.holds(agent.Agent, token, agent.PublicKey) {
		err := verify(token, agent.Agent, agent.Verifier())
		if errors.Is(err, jwt.ErrTokenSignatureInvalid) {
			return fleet.Link{}, fleet.ErrKeyNotAccepted
		} else if err != nil {
			return fleet.Link{}, badToken(err)
		}
		s.tokens.byAgent.Store(agent.Agent, verifiedToken{token, agent.PublicKey, claims.ExpiresAt.Time})
	}
	return s.Fleet.Link(agent.Agent, agent.PublicKey), nil
}

func verify(token, agent string, key ed25519.PublicKey) error {
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return key, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodEdDSA.Alg()}), jwt.WithAudience(wire.Audience), jwt.WithSubject(agent),
		jwt.WithExpirationRequired(), jwt.WithLeeway(clockLeeway))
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
