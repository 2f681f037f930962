package remote

import (
	"crypto/ed25519"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/brine-sh/brine/internal/wire"
)

// A token lives a minute less than it may, and is renewed a minute early, so that small drifts cost no request.
const (
	drift     = time.Minute
	tokenLife = wire.TokenLife - drift
)

// signer makes and caches the agent's JWT.
type signer struct {
	id string

	mu      sync.Mutex
	key     ed25519.PrivateKey
	skew    time.Duration // the server's clock, less ours
	cached  string
	renewAt time.Time
}

func (s *signer) token() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cached != "" && time.Now().Before(s.renewAt) {
		return s.cached, nil
	}
	now := time.Now().Add(s.skew)
	claims := wire.Claims{Capability: wire.Capability, RegisteredClaims: jwt.RegisteredClaims{
		Subject:   s.id,
		Audience:  jwt.ClaimStrings{wire.Audience},
		IssuedAt:  jwt.NewNumericDate(now),
		ExpiresAt: jwt.NewNumericDate(now.Add(tokenLife)),
	}}
	signed, err := jwt.NewWithClaims(jwt.SigningMethodEdDSA, claims).SignedString(s.key)
	s.cached, s.renewAt = signed, time.Now().Add(tokenLife-drift)
	return signed, err
}

func (s *signer) public() ed25519.PublicKey {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.key.Public().(ed25519.PublicKey)
}

func (s *signer) use(key ed25519.PrivateKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.key, s.cached = key, ""
}

// with returns a signer for another key, on the same clock.
func (s *signer) with(key ed25519.PrivateKey) *signer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &signer{id: s.id, key: key, skew: s.skew}
}

// correct drops the cached token, and signs by the server's clock from now on.
func (s *signer) correct(serverNow int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cached = ""
	if serverNow != 0 {
		s.skew = time.Until(time.Unix(serverNow, 0))
	}
}
