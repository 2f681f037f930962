package vault

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/sys/retry"
)

const (
	byToken   = "token"
	byAppRole = "approle"
	// firstRetry is the wait after a renewal that failed. It is short, since a token that ends is lost for good.
	firstRetry = 250 * time.Millisecond
	// recheckAfter is the most to which that wait doubles, and the time between looks at a token that needs no renewal.
	recheckAfter = 30 * time.Second
)

type credentials struct {
	_ struct{} `under:"vault" prefix:"auth:"`

	Method    string      `arg:"method" default:"token" help:"How to log in: 'token' or 'approle'. Wrapped credentials are refused."`
	Token     string      `arg:"token" help:"The token. Use a periodic one, since any other that expires ends at its greatest age."`
	RoleID    string      `arg:"role_id" help:"The AppRole's id."`
	SecretID  string      `arg:"secret_id" help:"The AppRole's secret."`
	Mount     string      `arg:"approle_mount" default:"approle" help:"Where that AppRole is mounted."`
	Lifecycle *value.Dict `arg:"token_lifecycle" help:"Under renew_increment, the time to ask for when the token is renewed, or False for no renewal. It is renewed when half of its time has passed."`
}

func readCredentials(auth *value.Dict) (credentials, error) {
	given, err := decl.Pick[credentials](auth)
	given.Token = strings.TrimSpace(given.Token)
	switch {
	case err != nil:
	case given.Method != byToken && given.Method != byAppRole:
		err = fmt.Errorf("the method '%s' is not supported; use token or approle", given.Method)
	case given.Method == byToken && given.Token == "":
		err = errors.New("token is empty")
	case given.Method == byAppRole && given.RoleID == "":
		err = errors.New("role_id is empty")
	}
	return given, err
}

// login is the client's own token.
type login struct {
	credentials

	mutex   sync.Mutex
	current string
	// lease is what an AppRole's token was first given.
	lease   time.Duration
	renewAt time.Time
}

// token returns the client's own, renewed if half its time has passed. One that Vault has refused is checked at once.
func (c *Client) token(ctx context.Context, refused string) (string, error) {
	l := &c.login
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.current != refused && time.Now().Before(l.renewAt) {
		return l.current, nil
	}
	if l.Method == byToken {
		l.current = l.Token
	}
	left, err := c.renew(ctx, l.current)
	// A token near its greatest age gets less and less, and takes its children with it when it ends.
	if l.Method == byAppRole && (err != nil || left < l.lease/2) {
		left, err = c.logIn(ctx)
	} else if isStatus(err, http.StatusForbidden) {
		// A token need not be allowed to look at itself. If it is bad, its next use says so.
		err = nil
	}
	if err != nil {
		l.renewAt = time.Time{}
		return "", err
	}
	if left <= 0 {
		left = 2 * recheckAfter
	}
	l.renewAt = time.Now().Add(left / 2)
	return l.current, nil
}

// renew returns the time that a token has left, which is 0 if it never ends.
func (c *Client) renew(ctx context.Context, token string) (time.Duration, error) {
	if token == "" {
		return 0, errors.New("there is no token yet")
	}
	answer, err := c.send(ctx, token, http.MethodGet, "auth/token/lookup-self", nil)
	about, increment := answer.GetDict("data"), c.login.Lifecycle.Get("renew_increment")
	if err != nil || !value.Truth(about.Get("renewable")) || increment == false {
		return seconds(about.Get("ttl")), err
	}
	request := value.NewDict()
	if increment != nil {
		request.Set("increment", increment)
	}
	answer, err = c.send(ctx, token, http.MethodPut, "auth/token/renew-self", request)
	return seconds(answer.GetDict("auth").Get("lease_duration")), err
}

func (c *Client) logIn(ctx context.Context) (time.Duration, error) {
	l := &c.login
	request := value.DictOf("role_id", l.RoleID)
	if l.SecretID != "" {
		request.Set("secret_id", l.SecretID)
	}
	answer, err := c.send(ctx, "", http.MethodPut, "auth/"+l.Mount+"/login", request)
	if err != nil {
		return 0, fmt.Errorf("logging in with the AppRole failed: %w", err)
	}
	l.current, l.lease = answer.GetDict("auth").GetString("client_token"),
		seconds(answer.GetDict("auth").Get("lease_duration"))
	return l.lease, nil
}

func seconds(number any) time.Duration {
	count, _ := number.(int)
	return time.Duration(count) * time.Second
}

// withToken does something with the client's own token, and once more if Vault refuses that and a new one can be had.
func (c *Client) withToken(ctx context.Context, use func(token string) error) error {
	token, err := c.token(ctx, "")
	if err != nil {
		return err
	}
	if err = use(token); !isStatus(err, http.StatusForbidden) {
		return err
	}
	next, loginErr := c.token(ctx, token)
	if loginErr != nil || next == token {
		return errors.Join(err, loginErr)
	}
	return use(next)
}

// KeepAlive renews the token while nothing uses it, until ctx ends.
func (c *Client) KeepAlive(ctx context.Context, log *slog.Logger) {
	for backoff := firstRetry; ctx.Err() == nil; {
		wait := backoff
		if _, err := c.token(ctx, ""); err == nil {
			c.login.mutex.Lock()
			wait, backoff = time.Until(c.login.renewAt), firstRetry
			c.login.mutex.Unlock()
		} else if ctx.Err() == nil {
			backoff = min(2*backoff, recheckAfter)
			log.Warn("the Vault token cannot be renewed", "cause", err)
		}
		_ = retry.Pause(ctx, wait) // The loop looks at ctx.
	}
}
