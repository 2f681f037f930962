package backend

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/golang-jwt/jwt/v5"

	"github.com/brine-sh/brine/internal/data/glob"
)

// OIDCLogin admits the CI jobs whose ID tokens bear certain claims.
type OIDCLogin struct {
	_ struct{} `under:"external_auth:oidc:^logins:NAME"`

	Issuer   string              `arg:"issuer,required" help:"The https address in the token's iss."`
	Audience string              `arg:"audience,required" help:"What the token's aud must hold."`
	Claims   map[string][]string `arg:"claims,required" help:"For each claim, a glob or a list of globs that it must match. repository_id (GitHub) or project_id (GitLab) is required, without wildcards: anyone can get a token from a public issuer, and a name can change hands."`
	Expire   time.Duration       `arg:"expire" default:"3600" help:"Seconds that the session lasts."`
}

// Validate tells what is wrong with the login.
func (l OIDCLogin) Validate() error {
	if err := checkIssuer("issuer", l.Issuer); err != nil {
		return err
	}
	// Anyone can get a token with any audience from a public issuer, and can take over a name that was given up.
	ids := slices.Concat(l.Claims["repository_id"], l.Claims["project_id"])
	if len(ids) == 0 || slices.ContainsFunc(ids, glob.IsPattern) {
		return errors.New("'claims' must hold repository_id (GitHub) or project_id (GitLab), without wildcards")
	}
	if l.Audience == "" || l.Expire <= 0 {
		return errors.New("'audience' may not be empty, and 'expire' must be above 0")
	}
	return nil
}

func checkIssuer(setting, written string) error {
	issuer, err := url.Parse(written)
	if err != nil || issuer.Scheme != "https" &&
		(issuer.Scheme != "http" || !net.ParseIP(issuer.Hostname()).IsLoopback()) {
		return fmt.Errorf("'%s' must be an https URL, not %q", setting, written)
	}
	return nil
}

func (l OIDCLogin) match(claims map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(l.Claims)) {
		got, ok := claimText(claims[name])
		if !ok || !slices.ContainsFunc(l.Claims[name], func(pattern string) bool { return claimMatches(pattern, got) }) {
			return fmt.Errorf("%w: the claim %s is %q", ErrRefused, name, got)
		}
	}
	return nil
}

// claimMatches allows for YAML, which reads GitLab's "true" as a boolean that prints with a capital.
func claimMatches(pattern, got string) bool {
	return glob.Match(pattern, got) || pattern == "True" && got == "true" || pattern == "False" && got == "false"
}

func claimText(claim any) (string, bool) {
	switch claim := claim.(type) {
	case string:
		return claim, true
	case bool:
		return strconv.FormatBool(claim), true
	case float64:
		return strconv.FormatFloat(claim, 'f', -1, 64), true
	}
	return "", false
}

// OIDC verifies ID tokens. It asks an issuer for its keys when the first token of that issuer comes.
type OIDC struct {
	providers sync.Map
}

// Check returns the subject of a token that the login admits.
func (o *OIDC) Check(ctx context.Context, login OIDCLogin, token string) (subject string, err error) {
	// Matching before verifying, as well as after, means that a stranger's token causes no request to the issuer.
	claims := jwt.MapClaims{}
	if _, _, err := jwt.NewParser().ParseUnverified(token, claims); err != nil {
		return "", fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if claims["iss"] != login.Issuer {
		return "", fmt.Errorf("%w: the issuer is not %s", ErrRefused, login.Issuer)
	}
	if err := login.match(claims); err != nil {
		return "", err
	}
	provider, err := o.provider(ctx, login.Issuer)
	if err != nil {
		return "", err
	}
	verifier := provider.Verifier(&oidc.Config{ClientID: login.Audience, SupportedSigningAlgs: []string{oidc.RS256}})
	verified, signed, err := verifyToken(ctx, verifier, login.Issuer, token)
	if err != nil {
		return "", err
	}
	return verified.Subject, login.match(signed)
}

func verifyToken(
	ctx context.Context, verifier *oidc.IDTokenVerifier, issuer, raw string,
) (token *oidc.IDToken, claims map[string]any, err error) {
	token, err = verifier.Verify(ctx, raw)
	// The library gives only text to tell an issuer that is down from a wrong signature.
	if err != nil && strings.HasPrefix(err.Error(), "failed to verify signature: fetching keys") {
		return nil, nil, fmt.Errorf("asking %s for its keys: %w", issuer, err)
	}
	if err == nil {
		err = token.Claims(&claims)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return token, claims, nil
}

func (o *OIDC) provider(ctx context.Context, issuer string) (*oidc.Provider, error) {
	if known, ok := o.providers.Load(issuer); ok {
		return known.(*oidc.Provider), nil
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, &http.Client{Timeout: 10 * time.Second}), issuer)
	if err != nil {
		return nil, fmt.Errorf("asking %s for its keys: %w", issuer, err)
	}
	o.providers.Store(issuer, provider)
	return provider, nil
}
