package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/brine-sh/brine/internal/core/auth/acl"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/store"
)

const (
	tokenAudience    = "brine-api"
	longestTokenName = 64
)

var errBadToken = fmt.Errorf("%w: the token is not valid, has expired or was revoked", ErrUnauthenticated)

// issue stores a token's row, and signs the JWT that names it.
func (s *Service) issue(ctx context.Context, token store.Token, life time.Duration) (store.Token, string, error) {
	token.ID = rand.Text()
	token, err := s.store.AddToken(ctx, token, life)
	if err != nil {
		return token, "", err
	}
	signed, err := s.sign(token)
	return token, signed, err
}

func (s *Service) sign(token store.Token) (string, error) {
	claims := jwt.RegisteredClaims{ID: token.ID, Subject: token.User, Audience: jwt.ClaimStrings{tokenAudience}}
	if token.ExpiresAt != nil {
		// The claim holds whole seconds, and must not end before the row does.
		claims.ExpiresAt = jwt.NewNumericDate(token.ExpiresAt.Add(time.Second))
	}
	return s.signClaims(claims)
}

func (s *Service) signClaims(claims jwt.Claims) (string, error) {
	return jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(s.signingKey)
}

func (s *Service) parseClaims(signed, audience string, into jwt.Claims) error {
	_, err := jwt.ParseWithClaims(signed, into, func(*jwt.Token) (any, error) { return s.signingKey, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Name}), jwt.WithAudience(audience))
	return err
}

// Exchange spends a session's token, and returns the one that replaces it. A link that holds a token then works once.
func (s *Service) Exchange(ctx context.Context, token, address string) (*Identity, string, error) {
	who, err := s.Identify(ctx, token, address)
	if err != nil {
		return nil, "", err
	}
	stored, err := s.store.ReplaceSession(ctx, who.tokenID, rand.Text())
	if errors.Is(err, store.ErrNotFound) {
		return nil, "", errBadToken
	} else if err != nil {
		return nil, "", err
	}
	who.tokenID = stored.ID
	token, err = s.sign(stored)
	return who, token, err
}

// Identify returns the holder of a token. It asks the database each time, so a revocation holds on every server at
// once.
func (s *Service) Identify(ctx context.Context, token, address string) (*Identity, error) {
	var claims jwt.RegisteredClaims
	if err := s.parseClaims(token, tokenAudience, &claims); err != nil {
		return nil, errBadToken
	}
	stored, err := s.validToken(ctx, claims.ID)
	if err != nil {
		return nil, err
	}
	if stored.Eauth == store.EauthAPIToken && (stored.UsedAt == nil || time.Since(*stored.UsedAt) > time.Minute) {
		if err := s.store.TouchToken(ctx, stored.ID); err != nil {
			return nil, err
		}
	}
	return s.identityOf(stored, address)
}

// Recheck tells whether the token by which a caller came is still valid. Streams ask it as they go on.
func (s *Service) Recheck(ctx context.Context, identity *Identity) error {
	if identity.tokenID == "" {
		return nil
	}
	_, err := s.validToken(ctx, identity.tokenID)
	return err
}

func (s *Service) validToken(ctx context.Context, id string) (store.Token, error) {
	stored, err := s.store.Token(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		err = errBadToken
	}
	return stored, err
}

// Logout ends the caller's session. An API token is left alone: clients log out from habit, and others share it.
func (s *Service) Logout(ctx context.Context, identity *Identity) error {
	if identity.tokenID == "" || identity.Eauth == store.EauthAPIToken {
		return nil
	}
	if err := s.store.RevokeToken(ctx, identity.tokenID); err != nil {
		return err
	}
	s.record(ctx, identity, store.AuditEntry{Action: ActionLogout, Allowed: true})
	return nil
}

// NewAPIToken describes an API token to make.
type NewAPIToken struct {
	Name  string        `arg:"name,required" help:"What jobs and the audit record call it."`
	Rules any           `arg:"perms,required,nullable" help:"Its rules, as in external_auth."`
	Life  time.Duration `arg:"expire" help:"Seconds that it lasts; by default, until it is revoked."`
}

func (p *policy) checkNewToken(wanted NewAPIToken) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	if strings.Trim(wanted.Name, ".") == "" || len(wanted.Name) > longestTokenName ||
		strings.Trim(wanted.Name, allowed) != "" {
		return &decl.ArgumentError{
			Name: "name", Cause: "'name' must be 1 to 64 letters, digits, dots, dashes or underscores",
		}
	}
	if wanted.Life != 0 && wanted.Life < time.Second {
		return &decl.ArgumentError{Name: "expire", Cause: "'expire' must be at least 1"}
	}
	if _, err := acl.Compile(wanted.Rules, p.nodegroups); err != nil {
		return &decl.ArgumentError{Name: "perms", Cause: "in 'perms': " + err.Error()}
	}
	return nil
}

// CreateAPIToken makes a named token, and returns it together with its text, which cannot be had again.
func (s *Service) CreateAPIToken(ctx context.Context, by *Identity, wanted NewAPIToken) (store.Token, string, error) {
	if err := s.administer(ctx, by, ActionCreateToken, wanted.Name); err != nil {
		return store.Token{}, "", err
	}
	if err := s.checkNewToken(wanted); err != nil {
		return store.Token{}, "", err
	}
	rules := value.NewList(value.Listify(wanted.Rules)...)
	if rules.Len() == 0 {
		rules.Append("@hook")
	}
	stored, token, err := s.issue(ctx, store.Token{
		Eauth: store.EauthAPIToken, User: wanted.Name, Grants: value.DictOf(grantRules, rules), CreatedBy: by.Name(),
	}, wanted.Life)
	if err == nil {
		s.record(ctx, by, store.AuditEntry{
			Action: ActionCreateToken, Allowed: true, Detail: wanted.Name + " " + value.Repr(rules),
		})
	}
	return stored, token, err
}

// APITokens lists the valid API tokens.
func (s *Service) APITokens(ctx context.Context, by *Identity) ([]store.Token, error) {
	if err := by.RequireAdministrator(); err != nil {
		return nil, err
	}
	return s.store.APITokens(ctx)
}

// RulesOf returns an API token's rules as they were written.
func RulesOf(token store.Token) any {
	return token.Grants.Get(grantRules)
}

// Revoke ends an API token (with store.EauthAPIToken and its name) or all of a user's sessions, and counts them.
func (s *Service) Revoke(ctx context.Context, by *Identity, eauth, user string) (int, error) {
	whose := eauth + ":" + user
	if err := s.administer(ctx, by, ActionRevoke, whose); err != nil {
		return 0, err
	}
	count, err := s.store.RevokeTokensOf(ctx, eauth, user)
	if count > 0 {
		s.record(ctx, by, store.AuditEntry{Action: ActionRevoke, Allowed: true, Detail: whose})
	}
	return count, err
}

// administer records the refusal of a caller who is no administrator.
func (s *Service) administer(ctx context.Context, by *Identity, action, detail string) error {
	err := by.RequireAdministrator()
	if err != nil {
		s.record(ctx, by, store.AuditEntry{Action: action, Detail: detail})
	}
	return err
}
