package auth

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

// TokenHeader carries a token, to the server and back from a login.
const TokenHeader = "X-Auth-Token"

const sessionCookie = "session_id"

// Caller returns the caller of a request, by the token in its headers, URL or cookie. Its error wraps
// ErrUnauthenticated unless the database is at fault.
func (s *Service) Caller(r *http.Request) (*Identity, error) {
	if who := SocketCaller(r); who != nil {
		return who, nil
	}
	token := tokenOf(r)
	if token == "" {
		return nil, fmt.Errorf("%w: send a token from /login in the %s header", ErrUnauthenticated, TokenHeader)
	}
	return s.Identify(r.Context(), token, s.AddressOf(r))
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
	return cmp.Or(r.Header.Get(TokenHeader), r.PathValue("token"), query.Get("token"), query.Get("salt_token"),
		bearer, inCookie)
}

// CallerOfChunk prefers the credentials or the token in a chunk to the request's own.
func (s *Service) CallerOfChunk(r *http.Request, chunk *value.Dict) (*Identity, error) {
	offered, err := decl.Pick[Credentials](chunk)
	switch {
	case err != nil:
		return nil, err
	// pepper sends its eauth beside a session's token.
	case offered.Token != "" && (offered.Eauth != EauthOIDC || offered.Password != ""):
		return s.Identify(r.Context(), offered.Token, s.AddressOf(r))
	case offered.Eauth == "":
		return s.Caller(r)
	}
	if err := s.checkLoginAddress(r, offered); err != nil {
		return nil, err
	}
	return s.Verify(r.Context(), offered, s.AddressOf(r))
}

// checkLoginAddress applies api_acl. A single sign-on is held to it later, once its user is known.
func (s *Service) checkLoginAddress(r *http.Request, offered Credentials) error {
	if offered.Eauth != EauthSSO && !s.mayLogInFrom(offered.User, s.AddressOf(r)) {
		return ErrBadCredentials
	}
	return nil
}

func (s *Service) mayLogInFrom(name, address string) bool {
	if s.HTTP.LoginFrom == nil || len(s.HTTP.LoginFrom.Users) == 0 {
		return true
	}
	allowed := s.HTTP.LoginFrom.Users["*"]
	for user, networks := range s.HTTP.LoginFrom.Users {
		// A directory takes a name in any case.
		if strings.EqualFold(user, name) {
			allowed = networks
		}
	}
	return contains(allowed, address)
}

// OpenSession logs in by the credentials in a chunk: eauth, and username and password, a token or a ticket.
func (s *Service) OpenSession(r *http.Request, chunk *value.Dict) (who *Identity, token string, err error) {
	offered, err := decl.Pick[Credentials](chunk)
	if err != nil {
		return nil, "", err
	}
	if err := s.checkLoginAddress(r, offered); err != nil {
		return nil, "", err
	}
	offered.Ticket = chunk.GetString("ticket")
	return s.Login(r.Context(), offered, s.AddressOf(r))
}

// SetSessionCookie has a browser keep a token for some seconds, or forget it if they are negative.
func SetSessionCookie(w http.ResponseWriter, r *http.Request, token string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: sessionCookie, Value: token, Path: "/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: IsSecure(r),
	})
}

// IsSecure tells whether the browser sent a request by HTTPS.
func IsSecure(r *http.Request) bool {
	return r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https"
}
