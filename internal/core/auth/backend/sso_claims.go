package backend

import (
	"context"
	"errors"
	"fmt"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// personOf verifies the ID token of a grant, and reads its claims. The device flow has no nonce.
func (s *SSO) personOf(
	ctx context.Context, provider *oidc.Provider, granted *oauth2.Token, nonce string,
) (Person, error) {
	raw, _ := granted.Extra("id_token").(string)
	if raw == "" {
		return Person{}, errors.New("the provider gave no ID token")
	}
	token, claims, err := verifyToken(ctx, provider.Verifier(&oidc.Config{ClientID: s.ClientID}), s.Issuer, raw)
	if err != nil {
		return Person{}, err
	}
	if nonce != "" && token.Nonce != nonce {
		return Person{}, fmt.Errorf("%w: the ID token has another login's nonce", ErrRefused)
	}
	// The standard lets a provider keep claims out of the token, and give them as user info.
	complete := claims[s.UserClaim] != nil && claims[s.GroupsClaim] != nil && s.isVerified(claims)
	if !complete && provider.UserInfoEndpoint() != "" {
		info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(granted))
		if err == nil {
			err = info.Claims(&claims)
		}
		if err != nil {
			return Person{}, fmt.Errorf("asking %s for the user's claims: %w", s.Issuer, err)
		}
		if info.Subject != token.Subject {
			return Person{}, fmt.Errorf("%w: the user info is not of the ID token's subject", ErrRefused)
		}
	}
	person := Person{Subject: token.Subject, Groups: groupsIn(claims[s.GroupsClaim])}
	person.User, _ = claimText(claims[s.UserClaim])
	switch {
	case person.User == "":
		return person, fmt.Errorf("%w: the provider gave no claim '%s'; see ^user_claim", ErrRefused, s.UserClaim)
	case !s.isVerified(claims):
		return person, fmt.Errorf("%w: the provider does not say that this e-mail address is verified", ErrRefused)
	}
	return person, nil
}

// isVerified guards against providers that let anyone enter any address.
func (s *SSO) isVerified(claims map[string]any) bool {
	verified, _ := claimText(claims["email_verified"])
	return s.UserClaim != "email" || verified == "true"
}

func groupsIn(claim any) (groups []string) {
	listed, isList := claim.([]any)
	if !isList {
		listed = []any{claim}
	}
	for _, each := range listed {
		if group, ok := claimText(each); ok {
			groups = append(groups, group)
		}
	}
	return groups
}
