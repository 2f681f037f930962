// Package testsso is an OpenID Connect provider for tests. It asks for no password, and holds its client to the secret,
// the callback, PKCE and single use of a code.
package testsso

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

// The one client.
const (
	ClientID = "brine"
	Secret   = "the-client-secret"
)

// Claims are those of an ID token, or of user info.
type Claims = map[string]any

// Provider serves until its test ends.
type Provider struct {
	*httptest.Server
	key *rsa.PrivateKey

	mutex        sync.Mutex
	claims, info Claims
	// asked holds the request that each code was given for.
	asked map[string]url.Values
}

// New starts a provider.
func New(t testing.TB) *Provider {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	p := &Provider{key: key, asked: map[string]url.Values{}}
	routes := http.NewServeMux()
	routes.Handle("/keys",
		&oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: "RS256"}}})
	for path, handle := range map[string]func(http.ResponseWriter, *http.Request) any{
		"/.well-known/openid-configuration": p.describe, "/auth": p.authorise, "/device": p.startDevice,
		"/confirm": p.confirm, "/token": p.grant,
		"/info": func(http.ResponseWriter, *http.Request) any { return p.info },
	} {
		routes.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			p.mutex.Lock()
			defer p.mutex.Unlock()
			_ = r.ParseForm()
			w.Header().Set("Content-Type", "application/json")
			if answer := handle(w, r); answer != nil {
				_ = json.NewEncoder(w).Encode(answer)
			}
		})
	}
	p.Server = httptest.NewServer(routes)
	t.Cleanup(p.Close)
	return p
}

// Become sets what the next logins get, laid over a valid ID token and its user info.
func (p *Provider) Become(claims, info Claims) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.claims, p.info = claims, Claims{"sub": "42"}
	maps.Copy(p.info, info)
}

func (p *Provider) describe(http.ResponseWriter, *http.Request) any {
	return Claims{
		"issuer": p.URL, "jwks_uri": p.URL + "/keys", "authorization_endpoint": p.URL + "/auth",
		"token_endpoint": p.URL + "/token", "device_authorization_endpoint": p.URL + "/device",
		"userinfo_endpoint": p.URL + "/info",
	}
}

// authorise shows a page whose one link leads back to the client.
func (p *Provider) authorise(w http.ResponseWriter, r *http.Request) any {
	code := rand.Text()
	r.Form.Set("confirmed", "yes")
	p.asked[code] = r.Form
	back := r.Form.Get("redirect_uri") + "?" + url.Values{"code": {code}, "state": {r.Form.Get("state")}}.Encode()
	w.Header().Set("Content-Type", "text/html")
	w.Header().Set("Location", back)
	fmt.Fprintf(w, `<main><a href="%s">Allow</a></main>`, html.EscapeString(back))
	return nil
}

func (p *Provider) startDevice(w http.ResponseWriter, r *http.Request) any {
	if r.Form.Get("client_secret") != Secret {
		return refuse(w, "invalid_client")
	}
	code := rand.Text()
	p.asked[code] = r.Form
	return Claims{
		"device_code": code, "user_code": "ABCD-EFGH", "verification_uri": p.URL + "/confirm", "interval": 1,
		"expires_in": 300,
	}
}

// confirm confirms every device that waits.
func (p *Provider) confirm(http.ResponseWriter, *http.Request) any {
	for _, asked := range p.asked {
		asked.Set("confirmed", "yes")
	}
	return nil
}

func (p *Provider) grant(w http.ResponseWriter, r *http.Request) any {
	code := r.Form.Get("code") + r.Form.Get("device_code")
	asked := p.asked[code]
	switch id, secret, _ := r.BasicAuth(); {
	case id != ClientID || secret != Secret:
		return refuse(w, "invalid_client")
	case asked.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.Form.Get("code_verifier")),
		asked.Get("redirect_uri") != r.Form.Get("redirect_uri"):
		return refuse(w, "invalid_grant")
	case !asked.Has("confirmed"):
		return refuse(w, "authorization_pending")
	}
	delete(p.asked, code)
	claims := Claims{
		"iss": p.URL, "aud": ClientID, "sub": "42", "exp": time.Now().Add(time.Hour).Unix(), "nonce": asked.Get("nonce"),
	}
	maps.Copy(claims, p.claims)
	encoded, _ := json.Marshal(claims)
	return Claims{
		"access_token": "access", "token_type": "Bearer",
		"id_token": oidctest.SignIDToken(p.key, "k", "RS256", string(encoded)),
	}
}

func refuse(w http.ResponseWriter, code string) any {
	w.WriteHeader(http.StatusBadRequest)
	return Claims{"error": code}
}
