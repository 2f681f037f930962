package backend

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/brine-sh/brine/internal/data/charset"
)

var (
	// ErrPending means that the user has yet to confirm a device's login.
	ErrPending = errors.New("the login has not been confirmed yet")
	// ErrSlowDown is ErrPending from a provider that wants to be asked less often.
	ErrSlowDown = fmt.Errorf("%w; ask less often", ErrPending)
	// ErrNoDeviceFlow means that the provider can log in only a browser.
	ErrNoDeviceFlow = errors.New("the provider has no device flow, so single sign-on works only in the dashboard")
)

// SSOSettings are the options of external_auth's `sso`.
type SSOSettings struct {
	_ struct{} `under:"external_auth:sso"`

	Issuer      string   `arg:"^issuer,required" help:"The provider's https address, exactly as in its tokens' iss."`
	ClientID    string   `arg:"^client_id,required" help:"Brine's name at the provider."`
	Secret      string   `arg:"^client_secret" help:"Its secret, unless it is a public client."`
	SecretFile  string   `arg:"^client_secret_file" help:"A file that holds the secret instead. It is read at each login."`
	Scopes      []string `arg:"^scopes" unset:"[email, profile]" help:"What to ask for beside 'openid'. Some providers, such as Dex, give groups only for the scope 'groups'."`
	UserClaim   string   `arg:"^user_claim" default:"email" help:"The claim that names the user. Choose one that users cannot set themselves. An email counts only if the provider says email_verified."`
	GroupsClaim string   `arg:"^groups_claim" default:"groups" help:"The claim that lists their groups."`
}

// Validate tells what is wrong with the options.
func (s SSOSettings) Validate() error {
	if s.Secret != "" && s.SecretFile != "" {
		return errors.New("give '^client_secret' or '^client_secret_file', not both")
	}
	if _, err := s.secret(); err != nil {
		return err
	}
	return checkIssuer("^issuer", s.Issuer)
}

func (s SSOSettings) secret() (string, error) {
	if s.SecretFile == "" {
		return s.Secret, nil
	}
	text, err := charset.ReadFile(s.SecretFile)
	return strings.TrimSpace(text), err
}

// SSO logs people in through an OpenID Connect provider. It gets each ID token from the provider itself, so one that
// was issued earlier, or to someone else, is of no use.
type SSO struct {
	SSOSettings
	// Callback is the address to which the provider sends a browser back.
	Callback string
	tokens   OIDC
}

// Proofs tie the end of one login to its start: OAuth's state, the ID token's nonce, and PKCE's verifier.
type Proofs struct{ State, Nonce, Verifier string }

// Person is who a provider says has logged in.
type Person struct {
	User, Subject string
	Groups        []string
}

func (s *SSO) client(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	provider, err := s.tokens.provider(ctx, s.Issuer)
	if err != nil {
		return nil, nil, err
	}
	client := &oauth2.Config{
		ClientID: s.ClientID, Endpoint: provider.Endpoint(), RedirectURL: s.Callback,
		Scopes: []string{oidc.ScopeOpenID, "email", "profile"},
	}
	if len(s.Scopes) > 0 {
		client.Scopes = slices.Compact(append([]string{oidc.ScopeOpenID}, s.Scopes...))
	}
	if client.ClientSecret, err = s.secret(); err != nil {
		return nil, nil, err
	}
	var offered struct {
		Methods []string `json:"token_endpoint_auth_methods_supported"`
	}
	err = provider.Claims(&offered)
	// Left to guess, the library sends each request that fails twice, which a provider takes for polling too fast.
	client.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	if client.ClientSecret != "" && (offered.Methods == nil || slices.Contains(offered.Methods, "client_secret_basic")) {
		client.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
	}
	return provider, client, err
}

// BrowserURL is the provider's page at which a browser's login starts.
func (s *SSO) BrowserURL(ctx context.Context, proofs Proofs) (string, error) {
	_, client, err := s.client(ctx)
	if err != nil {
		return "", err
	}
	return client.AuthCodeURL(proofs.State, oidc.Nonce(proofs.Nonce), oauth2.S256ChallengeOption(proofs.Verifier)), nil
}

// CheckCode ends a browser's login.
func (s *SSO) CheckCode(ctx context.Context, proofs Proofs, code string) (Person, error) {
	provider, client, err := s.client(ctx)
	if err != nil {
		return Person{}, err
	}
	granted, err := client.Exchange(ctx, code, oauth2.VerifierOption(proofs.Verifier))
	if err != nil {
		return Person{}, explainGrant(err)
	}
	return s.personOf(ctx, provider, granted, proofs.Nonce)
}

// StartDevice asks for a code that the user confirms in any browser.
func (s *SSO) StartDevice(ctx context.Context, proofs Proofs) (*oauth2.DeviceAuthResponse, error) {
	_, client, err := s.client(ctx)
	if err != nil {
		return nil, err
	}
	if client.Endpoint.DeviceAuthURL == "" {
		return nil, ErrNoDeviceFlow
	}
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(proofs.Verifier)}
	if client.ClientSecret != "" {
		options = append(options, oauth2.SetAuthURLParam("client_secret", client.ClientSecret))
	}
	return client.DeviceAuth(ctx, options...)
}

// CheckDevice asks once whether the user has confirmed a device's login.
func (s *SSO) CheckDevice(ctx context.Context, proofs Proofs, deviceCode string) (Person, error) {
	provider, client, err := s.client(ctx)
	if err != nil {
		return Person{}, err
	}
	// The library's own call for this grant polls until the end, which would tie the login to one server.
	granted, err := (&clientcredentials.Config{
		ClientID: client.ClientID, ClientSecret: client.ClientSecret, TokenURL: client.Endpoint.TokenURL,
		AuthStyle: client.Endpoint.AuthStyle,
		EndpointParams: url.Values{
			"grant_type": {"urn:ietf:params:oauth:grant-type:device_code"}, "device_code": {deviceCode},
			"code_verifier": {proofs.Verifier},
		},
	}).Token(ctx)
	if err != nil {
		return Person{}, explainGrant(err)
	}
	return s.personOf(ctx, provider, granted, "")
}

// explainGrant parts what a provider says of this login from faults of its own, or of brine's settings.
func explainGrant(err error) error {
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		switch answer.ErrorCode {
		case "authorization_pending":
			return ErrPending
		case "slow_down":
			return ErrSlowDown
		case "invalid_grant", "access_denied", "expired_token":
			return fmt.Errorf("%w: the provider says %s: %s", ErrRefused, answer.ErrorCode, answer.ErrorDescription)
		}
	}
	return err
}
