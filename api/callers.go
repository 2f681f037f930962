package api

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

const (
	tokenHeader   = "X-Auth-Token"
	sessionCookie = "session_id"
)

type trustKey struct{}

func withTrust(ctx context.Context) context.Context {
	return context.WithValue(ctx, trustKey{}, true)
}

func isTrusted(r *http.Request) bool {
	return r.Context().Value(trustKey{}) != nil
}

// guarded adapts a handler that needs a caller.
func (a *API) guarded(handle func(w http.ResponseWriter, r *http.Request, who *auth.Identity) error) http.HandlerFunc {
	return a.open(func(w http.ResponseWriter, r *http.Request) error {
		who, err := a.Identify(r)
		if err != nil {
			return err
		}
		return handle(w, r, who)
	})
}

// Identify returns the caller of a request, by the token in its headers, URL or cookie. Its error wraps
// auth.ErrUnauthenticated unless the database is at fault.
func (a *API) Identify(r *http.Request) (*auth.Identity, error) {
	if isTrusted(r) {
		return auth.Root(), nil
	}
	token := tokenOf(r)
	if token == "" {
		return nil, fmt.Errorf("%w: send a token from /login in the %s header", auth.ErrUnauthenticated, tokenHeader)
	}
	return a.auth.Identify(r.Context(), token, a.addressOf(r))
}

func tokenOf(r *http.Request) string {
	var bearer, inCookie string
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		bearer = token
	}
	if cookie, err := r.Cookie(sessionCookie); err == nil {
		inCookie = cookie.Value
	}
	query := r.URL.Query()
	return cmp.Or(r.Header.Get(tokenHeader), pathValue(r, "token"), query.Get("token"), query.Get("salt_token"), bearer, inCookie)
}

// identifyByChunk prefers the credentials or the token in a chunk to the request's own.
func (a *API) identifyByChunk(r *http.Request, chunk *value.Dict) (*auth.Identity, error) {
	offered, err := decl.Pick[auth.Credentials](chunk)
	switch {
	case err != nil:
		return nil, err
	// pepper sends its eauth beside a session's token.
	case offered.Token != "" && (offered.Eauth != auth.EauthOIDC || offered.Password != ""):
		return a.auth.Identify(r.Context(), offered.Token, a.addressOf(r))
	case offered.Eauth == "":
		return a.Identify(r)
	}
	if err := a.checkLoginAddress(r, offered); err != nil {
		return nil, err
	}
	return a.auth.Verify(r.Context(), offered, a.addressOf(r))
}

// checkLoginAddress applies api_acl.
func (a *API) checkLoginAddress(r *http.Request, offered auth.Credentials) error {
	if a.LoginFrom == nil || len(a.LoginFrom.Users) == 0 {
		return nil
	}
	allowed := a.LoginFrom.Users["*"]
	for user, networks := range a.LoginFrom.Users {
		// A directory takes a name in any case.
		if strings.EqualFold(user, offered.User) {
			allowed = networks
		}
	}
	if !contains(allowed, a.addressOf(r)) {
		return auth.ErrBadCredentials
	}
	return nil
}

// addressOf is the peer's address or, behind trusted proxies, the address from which the first of them was called.
func (a *API) addressOf(r *http.Request) string {
	address, _, _ := net.SplitHostPort(r.RemoteAddr)
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		forwarded, err := netip.ParseAddr(strings.TrimSpace(hop))
		if err != nil || !contains(a.Proxies, address) {
			break
		}
		address = forwarded.Unmap().WithZone("").String()
	}
	return address
}

func (a *API) admitAddresses(next http.Handler) http.Handler {
	return a.open(func(w http.ResponseWriter, r *http.Request) error {
		if len(a.Authorised) > 0 && !contains(a.Authorised, a.addressOf(r)) {
			return failure(http.StatusForbidden, "the address %s is not in authorized_ips", a.addressOf(r))
		}
		next.ServeHTTP(w, r)
		return nil
	})
}
